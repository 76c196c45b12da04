# One value that rounds to the other bf16 moves every later layer, so this right kernel ends far from
# the reference.
input X bf16[32, 256]
input W bf16[256, 256]
A = cast(tanh(X @ W), bf16)
B = cast(tanh(A @ W), bf16)
C = cast(tanh(B @ W), bf16)
D = cast(tanh(C @ W), bf16)
Y = D @ W
output Y
auto
run
# expect: matches the reference
# expect: each operation is right for the operands that it had
