# fast_math swaps f32 functions for the GPU's approximate instructions.
input X f32[M=4, 64]
input P f32[M, 64]
E = exp(X) + exp2(X) + sigmoid(X) + silu(X) + tanh(X) + erf(X) + gelu(X)
L = log(P) + log2(P) + sqrt(P) + rsqrt(P) + reciprocal(P) + X / P
D = exp(cast(X, f64))
output E L D
auto
set fast_math on
code
# expect: ex2.approx.ftz.f32
# expect: exp(
# never: erff
run sim
# expect: matches the reference

# Results that are rounded to halves, and arguments far from zero.
reset
set fast_math on
input X bf16[8, 200]
F = cast(X, f32) * 12
Y = cast(gelu(F) + silu(F) + tanh(F), bf16)
Z = softmax(F, 1)
output Y Z
auto
run sim
# expect: matches the reference
