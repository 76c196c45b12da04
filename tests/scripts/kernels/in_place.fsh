# Reading an overwritten input is a race only in a thread that stores something from it.
input X f32[4]
input Z f32[4]
C = set(X)
Y = neg(C)
B = broadcast_in_dim(Z, [4, 2], [0])
W = B + iota(2, 0, 0, f32)
output Y alias=X
output W
parallelize C 0 TIDx; parallelize Y 0 TIDx; parallelize W 0 TIDx; parallelize W 1 TIDy
parallelize_like W
set lowering nvfuser
kernel grid=1 block=[4, 2] arguments=[X[4], Z[4], Y[4], W[4, 2]] """
__global__ void k(Tensor<float, 1, 1> X, Tensor<float, 1, 1> Z, Tensor<float, 1, 1> Y, Tensor<float, 2, 2> W) {
  Array<float, 1, 1> C;
  C[0] = X[threadIdx.x];
  if (threadIdx.y == 0) Y[threadIdx.x] = -C[0];
  W[2 * threadIdx.x + threadIdx.y] = Z[threadIdx.x];
}
"""
run
# expect: matches the reference
kernel grid=1 block=[4, 2] arguments=[X[4], Z[4], Y[4], W[4, 2]] """
__global__ void k(Tensor<float, 1, 1> X, Tensor<float, 1, 1> Z, Tensor<float, 1, 1> Y, Tensor<float, 2, 2> W) {
  Array<float, 1, 1> C;
  C[0] = X[3 - threadIdx.x];
  if (threadIdx.y == 0) Y[threadIdx.x] = -C[0];
  W[2 * threadIdx.x + threadIdx.y] = Z[threadIdx.x];
}
"""
expect_error "race" run
