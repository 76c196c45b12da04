# Rows of any length: short ones share a warp, odd ones are peeled, and long ones take one pass less.
input X bf16[M=17000, N=49]
checkpoint input
Y = cast(softmax(X, 1), bf16)
output Y
auto
# expect: 8 threads share a row
# expect: one bounds test for all that lies inside
run sim

bind M=9 N=4097
auto
# expect: peel Y
run sim
profile
# expect: 1.00 times the least possible

bind M=3 N=50257
auto
# expect: 1 kernel:
# expect: = online(
# expect: the row waits in shared memory, in its own dtype
# expect: cp_async
run sim
profile
# expect: 1.00 times the least possible; 0 bank conflicts

bind M=67 N=120001
auto
# expect: 1 kernel:
assert smem_bytes() < 1024
run sim

restore input
bind M=5 N=50257
input T i64[M, 1]
F = cast(X, f32)
Peak = max(F, [1], keepdim=true)
Loss = log(sum(exp(F - Peak), [1], keepdim=true)) + Peak - take_along_axis(F, T, 1)
output Loss
auto
# expect: 1 kernel:
# expect: 1. reduction
run sim

# A row of -inf has no softmax, and one that only starts so has.
reset
input X f32[4, 70000]
Row = unsqueeze(iota(4), 1)
S = where(Row * 30000 > iota(70000), -inf, X)
Y = softmax(S, 1)
output Y
auto
# expect: = online(
run sim
# expect: matches the reference
# never: fell back
# never: otherwise,

# Each pass keeps its own loops when a reduced axis comes before the kept one.
reset
input X bf16[N=32, C=70, H=56, W=56]
F = cast(X, f32)
V, Mu = var_mean(F, [0, 2, 3], correction=0, keepdim=true)
Y = cast((F - Mu) * rsqrt(V + 1e-5), bf16)
output Y
auto
# expect: 1 kernel:
show Y
# expect: ithreadIdx.x
# expect: iV

# A block whose size is known leaves the compiler no way to take too many registers.
reset
input X bf16[M=4096, N=64]
Y = cast(softmax(X, 0), bf16)
output Y
auto
code
# expect: __launch_bounds__(512

# The heads of one position share a block, and its one load of their table.
reset
input X bf16[H=8, S=48, D=128]
input Table bf16[S, D]
Y = cast(X * rsqrt(mean(X * X, [2], keepdim=true)) * Table, bf16)
output Y
auto
# expect: the rows of a block share one load of it
run sim
profile
# expect: 1.00 times the least possible; 0 bank conflicts
bind H=6
run sim
