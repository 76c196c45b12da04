# Kernels run only for what they were made for, through every way of keeping them.
# options: --json
input X f32[N=4]
Y = X * 2
output Y
parallelize Y 0 TIDx
kernel grid=1 block=4 arguments=[X[4], Y[4]] """
__global__ void k(Tensor<float, 1, 1> X, Tensor<float, 1, 1> Y) { // "quoted", '%s', ??/ and a backslash \ \x
  Y[threadIdx.x] = 2.0f * X[threadIdx.x];
}
"""
set lowering nvfuser
run
# expect: "lowering":"nvfuser","kernels":[{"name":"k","grid":[1,1,1],"block":[4,1,1]
bind N=8
kernel
# expect: "stale":true
bind N=4
kernel
# expect: "stale":false
parallelize Y 0 BIDx
kernel
# expect: "stale":true
undo
export kept.py
export kept.cpp
import kept.py
run
# expect: "lowering":"nvfuser"
import kept.cpp
code
# expect: \"quoted\", '%s', ??/ and a backslash \\ \\x
expect_error "never compiles" ptx
set drop.barrier 1
expect_error "plants faults only in fsh's lowering" run
undo
set lowering fsh
run sim
# expect: "lowering":"fsh"
