# An output that overwrites an input with strides of its own is stored without them.
# needs: nvfuser 0.2.36
input X f32[20, M=3] contiguity=false
input Y f32[20, M, 2] strides=[1, 40, 20] offset=2
Z = minimum(broadcast(X, [false, false, true]), Y) + iota(2, -2, 2, i32)
output Z alias=Y
set nvfuser 0.2.36
auto nvfuser
expect_error "mismatch" run sim
