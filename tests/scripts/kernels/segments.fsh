# fsh computes the segment that has no kernel, in the strides that nvFuser's kernel takes.
input X f32[2, 3]
P = permute(X, [1, 0])
Y = neg(P)
output Y
segment P
kernel grid=1 block=1 arguments=[P[3, 2, strides=[1, 3]], Y[3, 2]] """
__global__ void k(Tensor<float, 2, 2> T0, Tensor<float, 2, 2> T1) {
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 2; ++j)
      T1[2 * i + j] = -T0[i + 3 * j];
}
"""
set lowering nvfuser
run
# expect: ran nvFuser's kernel and 1 of fsh's
debug
watch Y[2, 1]
continue
# expect: wrote Y[2, 1]; read P[2, 1]
print T0[i + 3 * j]
quit
kernel arguments=[P[3, 2], Y[3, 2]]
expect_error "mismatch" run
kernel arguments=[P[3, 2], [3, 2]]
expect_error "no tensor of the fusion" run
kernel arguments=[P[3, 3], Y[3, 2]]
expect_error "but P has shape [3, 2]" run

# The kernel gets the strides in the order of allocation, in which an axis of size 1 counts too.
reset
input X f32[3, 4]
T = transpose(X, 0, 1)
S = slice(T, [1, 0], [2, 3])
Y = neg(S)
output Y
segment S
reorder S.alloc 0:1
kernel grid=1 block=1 arguments=[S[1, 3, strides=[1, 4]], Y[1, 3]] """
__global__ void k(Tensor<float, 2, 2> T0, Tensor<float, 2, 2> T1) {
  for (int i = 0; i < 3; ++i) T1[i] = -T0[i * T0.alloc_stride[0]];
}
"""
set lowering nvfuser
run
# expect: matches the reference
