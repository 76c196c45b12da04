# Two reshapes that undo each other leave each element with its thread, in a register.
set strict on
input X f32[9, 320, 32]
A = -X
R = reshape(A, [9, 64, 160])
Y = reshape(R, [9, 320, 32])
output Y
split Y 2 8; merge Y 0; split Y 0 32
parallelize Y 0 BIDx; parallelize Y 1 TIDy; parallelize Y 2 TIDx
propagate Y; parallelize_like Y; inline_most
assert smem_bytes() == 0
run sim

reset
set strict on
input X f32[4, 16, 12]
Y = reshape(reshape(-X, [48, 4, 2, 2]), [4, 16, 12])
output Y
auto
# expect: 1 kernel:
assert smem_bytes() == 0
run sim
