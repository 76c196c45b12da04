# needs: cuda
# The same on a GPU, where the probes name the first wrong tensor.
input X bf16[S=64, H=256]
input Wq bf16[H, H]
input Wk bf16[H, H]
input Wv bf16[H, H]
Q = linear(X, Wq)
K = linear(X, Wk)
V = linear(X, Wv)
P = cast(softmax(matmul(Q, transpose(K, 0, 1)) * 0.03125, 1), bf16)
O = matmul(P, V)
output O
auto
run cuda
# expect: matches the reference
set alias K_global=Q_global
expect_error "the first wrong tensor is" run cuda
