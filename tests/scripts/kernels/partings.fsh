# Each kernel replaces the one before, and has one fault.
input X f32[2, 4]
E = exp(X)
Y = E + 1
output Y
parallelize E 0 TIDx; parallelize Y 0 TIDx
inline_at E 1
set lowering nvfuser
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = expf(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + j] = E[j] + 1.0f;
}
"""
run
# expect: matches the reference: ran nvFuser's kernel
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 3, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = expf(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + j] = E[j] + 1.0f;
}
"""
expect_error "out of bounds" run
# expect: nvFuser's lowering is at fault
# expect: a buffer's size: nvFuser gives E 3 elements, and fsh 4
# expect: inline_at E 1
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 3; ++i) E[i] = expf(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + j] = E[j] + 1.0f;
}
"""
expect_error "uninitialised read" run
# expect: a loop's extent: the loop of line 3 has 3 trips
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = expf(X[4 * threadIdx.x + 3 - i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + j] = E[j] + 1.0f;
}
"""
expect_error "mismatch" run
# expect: the first wrong value is X[0, 0]: thread 0 of block 0 of nvFuser's kernel reads
# expect: an index: line 3 reads X[0, 0] at index 3, but it lies at 0
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = expf(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + j] = E[3 - j] + 1.0f;
}
"""
expect_error "mismatch" run
# expect: an index: line 4 reads E[0, 0] at index 3, where line 3 writes E[0, 3]
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = expf(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + 3 - j] = E[j] + 1.0f;
}
"""
expect_error "mismatch" run
# expect: an index: line 4 writes Y[0, 0] at index 3, but it lies at 0
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = expf(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) if (j < 3) Y[4 * threadIdx.x + j] = E[j] + 1.0f;
}
"""
expect_error "no thread of nvFuser's kernel writes Y[0, 3]" run
# expect: a statement that does not run
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = sinf(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + j] = E[j] + 1.0f;
}
"""
expect_error "the first wrong value is E[0, 0]" run
# expect: fsh cannot tell where they part
assume "that it is so"
expect_error "both rest on what the import assumed: that it is so" run
kernel grid=1 block=2 arguments=[X[2, 4], Y[2, 4]] """
__global__ void k(Tensor<float, 2, 2> X, Tensor<float, 2, 2> Y) {
  Array<float, 4, 1> E;
  for (int i = 0; i < 4; ++i) E[i] = frobnicate(X[4 * threadIdx.x + i]);
  for (int j = 0; j < 4; ++j) Y[4 * threadIdx.x + j] = E[j] + 1.0f;
}
"""
expect_error "nvFuser's kernel, line 3" run
# expect: frobnicate
