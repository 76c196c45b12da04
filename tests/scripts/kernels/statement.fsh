# A kernel's text stays text through save and source, and its stamp notices a change.
input X f32[N=48]
Y = X * 2
output Y
kernel grid=[1] block=48 arguments=[X[48], Y[48]] """"
// "quotes", a backslash \, a # and a ; stay
/*
"""
*/
__global__ void twice(Tensor<float, 1, 1> T0, Tensor<float, 1, 1> T1) {
  T1[threadIdx.x] = 2 * T0[threadIdx.x];
}
""""
kernel block=[24, 2]
save kept.fsh
reset
source kept.fsh
kernel
# expect: [24, 2, 1]
save /dev/stdout
# expect: stamp=
# expect: // "quotes", a backslash \, a # and a ; stay
# expect: kernel block=[24, 2]
bind N=64
kernel
# expect: they are stale
expect_error "one to three sizes" kernel grid=[1, 1, 1, 1]
expect_error "the session has 1 kernel" kernel 2 shared=4
expect_error "expected an argument" kernel arguments=[X + 1]
expect_error "takes no text block" show X """
"""
