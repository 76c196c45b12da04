# Slices of inputs are plain loads. Those of computed values are folded, or pass through shared
# memory.
input X bf16[M=33, 256]
Y = cast(silu(slice(X, [0, 0], [M, 128])) * slice(X, [0, 128], [M, 256]), bf16)
output Y
auto
# expect: 1. pointwise, writing Y
# expect: 16-byte accesses
run sim

reset
input A f32[M=33, 100]
input B f32[M, 28]
Y = pad(cat([exp(A), B], 1), [4, 4])
output Y
auto
# expect: 1. pointwise, writing Y
# expect: = fold(
run sim
auto resize
# expect: 1. resize, writing Y
run sim
profile
# expect: 1.00 times the least possible; 0 bank conflicts
# never: fell back

# Overlapping slices would compute each element twice.
reset
input X f32[M=33, 65]
E = exp(X)
Y = slice(E, [0, 0], [M, 64]) + slice(E, [0, 1], [M, 65])
output Y
auto
# expect: 1. resize, writing Y
run sim
