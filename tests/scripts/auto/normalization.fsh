# A row stays in registers, then in shared memory, and past that is read again in each pass.
input X f16[M=9, N=1000]
Y = cast(softmax(X, 1), f16)
output Y
auto
# expect: 1. normalization, writing Y
# expect: 32 threads share a row
assert smem_bytes() == 0
run sim

auto reduction
# expect: 3 kernels:
run sim

bind M=2 N=200000
auto
# expect: 2 kernels:
# expect: the rows that it reduces are not kept on the chip meanwhile
# expect: = online(
run sim
code
# never: intermediate f32[M, N]

reset
input X f32[2, 40000]
Y = X / sum(X * X, [1], keepdim=true)
output Y
auto
# expect: 1 kernel:
# expect: the row waits in shared memory, in its own dtype
run sim
profile
# expect: 1.00 times the least possible; 0 bank conflicts
set arch sm_75
# expect: this breaks an assumption
auto
# expect: 1 kernel:
run sim
profile
# expect: 1.50 times the least possible

reset
input X f32[100, 72]
Y = softmax(X, 0)
output Y
auto
# expect: loads of a column in registers
run sim

# A Welford is reduced by shuffles too, so a row of one warp takes no shared memory.
reset
input X bf16[M=10, N=760]
input W bf16[N]
Y = cast(layer_norm(X, W, W), bf16)
output Y
auto
# expect: no element needs a division
assert smem_bytes() == 0
run sim
# never: fell back

# So many values are kept that only narrower vectors leave them room in registers.
reset
input A bf16[4, 512]
input B bf16[4, 512]
F = cast(A, f64)
P = exp(F) * B
Q = sin(F)
R = cos(F)
S = tanh(F)
T = erf(F)
Y = cast((P + Q + R + S + T) / sum(P * Q * R * S * T, [1], keepdim=true), bf16)
output Y
auto
# expect: a thread's share would not fit in registers
