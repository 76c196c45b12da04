# Faults between threads, and a schedule that no kernel could follow.
input X f32[4, 4]
S = set(X)
Y = permute(S, [1, 0])
output Y
memory S shared
parallelize S 0 TIDy; parallelize S 1 TIDx; parallelize Y 0 TIDy; parallelize Y 1 TIDx
set lowering nvfuser
kernel grid=1 block=[4, 4] shared=64 arguments=[X[4, 4], Y[4, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  alignas(16) extern __shared__ char array[];
  float* S = reinterpret_cast<float*>(array + 0);
  S[4 * threadIdx.y + threadIdx.x] = X[4 * threadIdx.y + threadIdx.x];
  __syncthreads();
  Y[4 * threadIdx.y + threadIdx.x] = S[4 * threadIdx.x + threadIdx.y];
}
"""
run
origin Y[1, 2]
# expect: index 6 = (4 * threadIdx.y) + threadIdx.x
# expect: it read S[2, 1]
kernel grid=1 block=[4, 4] shared=64 arguments=[X[4, 4], Y[4, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  alignas(16) extern __shared__ char array[];
  float* S = reinterpret_cast<float*>(array + 0);
  S[4 * threadIdx.y + threadIdx.x] = X[4 * threadIdx.y + threadIdx.x];
  Y[4 * threadIdx.y + threadIdx.x] = S[4 * threadIdx.x + threadIdx.y];
}
"""
expect_error "race" run
# expect: a missing barrier: the values of S cross TIDx and TIDy
memory S local
kernel grid=1 block=[4, 4] shared=64 arguments=[X[4, 4], Y[4, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 1, 1> S;
  S[0] = X[4 * threadIdx.y + threadIdx.x];
  Y[4 * threadIdx.y + threadIdx.x] = S[0];
}
"""
expect_error "mismatch" run
# expect: the schedule is illegal
# expect: parallelize Y

reset
input X f32[6]
Y = neg(X)
output Y
split Y 0 4; parallelize Y 0 BIDx; parallelize Y 1 TIDx
set lowering nvfuser
kernel grid=2 block=4 arguments=[X[6], Y[6]] """
__global__ void k(Tensor<float, 1, 1> X, Tensor<float, 1, 1> Y) {
  int i = 4 * blockIdx.x + threadIdx.x;
  Y[i] = -X[i];
}
"""
expect_error "reads X[6], but X has shape [6]" run
# expect: a missing predicate
# expect: split Y 0 4
kernel grid=3
expect_error "fsh lowers the session's schedule to another launch" run
