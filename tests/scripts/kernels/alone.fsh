# A kernel without a fusion runs under the checkers, once it has a launch.
kernel """
__global__ void k(Tensor<float, 1, 1> T0, float s, Tensor<float, 1, 1> T1) {
  T1[threadIdx.x] = s * T0[threadIdx.x];
}
"""
set lowering nvfuser
expect_error "`kernel grid=[BLOCKS] block=[THREADS] arguments=[[SIZE], VALUE, [SIZE]]`" run
kernel grid=1 block=8 arguments=[[8], -0.5, [8]]
run
# expect: not compared: ran nvFuser's kernel
# expect: nothing was compared
profile
kernel block=9
expect_error "out of bounds" run
kernel block=8 arguments=[1, [8], [8]]
expect_error "nvFuser's kernel" run

# nvFuser's halves can only be moved and converted, so NVRTC would refuse this.
reset
kernel grid=1 block=8 arguments=[[8], [8]] """
__global__ void k(Tensor<__half, 1, 1> T0, Tensor<__half, 1, 1> T1) {
  T1[threadIdx.x] = T0[threadIdx.x] + T0[threadIdx.x];
}
"""
set lowering nvfuser
expect_error "halves have no arithmetic" run
