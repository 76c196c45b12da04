# auto's kernels through NVRTC: a ragged product on tensor cores, then rows and columns together.
# needs: cuda
input X bf16[70, 72]
input W bf16[88, 72]
input Bias bf16[88]
P = cast(relu(linear(X, W, Bias)), bf16)
Y = softmax(P, 1)
Z = sum(Y * P, [0])
output Y Z
auto
# expect: tensor_cores
run cuda
# expect: matches the reference

# A long row that starts off a vector's boundary, with approximate instructions.
reset
set fast_math on
input X bf16[3, 50257]
Y = cast(softmax(X, 1), bf16)
output Y
auto
# expect: = online(
# expect: peel
run cuda
# expect: matches the reference

reset
input Q bf16[2, S=100, 64]
input K bf16[2, S, 64]
input V bf16[2, S, 64]
Y = matmul(cast(softmax(matmul(Q, transpose(K, 1, 2)) * 0.125, 2), bf16), V)
output Y
auto
# expect: 1. attention
run cuda
# expect: matches the reference
