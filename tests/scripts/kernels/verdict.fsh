# Cancellation leaves the outputs far from the reference's, so each operation is judged alone. The
# operands must be those of nvFuser's kernel: fsh's own would pass for either of these.
input X f32[64]
A = X + 1000
B = A - 1000
Y = B * 3
output Y
parallelize Y 0 TIDx; parallelize_like Y; inline_most
set lowering nvfuser
kernel grid=1 block=64 arguments=[X[64], Y[64]] """
__global__ void k(Tensor<float, 1, 1> X, Tensor<float, 1, 1> Y) {
  Array<float, 1, 1> A;
  A[0] = X[threadIdx.x] + 1000.0f;
  Array<float, 1, 1> B;
  B[0] = A[0] - 1000.0f;
  Y[threadIdx.x] = B[0] * 3.0f;
}
"""
run
# expect: each operation is right for the operands that it had
kernel grid=1 block=64 arguments=[X[64], Y[64]] """
__global__ void k(Tensor<float, 1, 1> X, Tensor<float, 1, 1> Y) {
  Array<float, 1, 1> A;
  A[0] = X[threadIdx.x] + 1000.0f;
  Array<float, 1, 1> B;
  B[0] = A[0] - 1000.0f;
  Y[threadIdx.x] = B[0] * 3.0f + 0.00006f;
}
"""
expect_error "the first wrong value is Y[" run
