# A softmax between two products of halves is one kernel, with any mask that is made element-wise.
input Q bf16[B=2, H=3, S=100, D=64]
input K bf16[B, H, T=150, D]
input V bf16[B, H, T, E=40]
checkpoint inputs
Scores = cast(matmul(Q, transpose(K, 2, 3)), f32) * 0.125
Seen = unsqueeze(iota(S), 1) >= iota(T)
O = matmul(cast(softmax(where(Seen, Scores, -inf), 3), bf16), V)
output O
auto
# expect: 1 kernel:
# expect: 1. attention, writing O
run sim
code
# expect: mma.sync
# never: intermediate
bind B=1 H=1 S=7 T=20 D=16 E=128
auto
# expect: 1. attention, writing O
run sim

set arch sm_75
expect_error "the attention scheduler takes no part" auto attention

restore inputs
set arch sm_90
O, Lse, _, _ = sdpfa_fwd(Q, K, V, is_causal=true)
Y = permute(O, [0, 2, 1, 3])
output Y Lse
auto
# expect: 1 kernel:
run sim

# The heads may be slices of one packed input, and share their keys.
reset
input X bf16[2, 40, 6, 32]
P = permute(X, [0, 2, 1, 3])
Q = slice(P, [0, 0, 0, 0], [2, 4, 40, 32])
K = slice(P, [0, 4, 0, 0], [2, 5, 40, 32])
V = slice(P, [0, 5, 0, 0], [2, 6, 40, 32])
O = matmul(cast(softmax(matmul(Q, transpose(K, 2, 3)), 3), bf16), V)
output O
auto
# expect: 1 kernel:
run sim
# never: fell back
# never: otherwise,
