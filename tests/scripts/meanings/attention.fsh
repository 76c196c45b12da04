# All keys are alike and value n is n, so a query's output is the mean of the places that it sees.
Q = full([1, 1, 3, 8], 0, f32)
K = full([1, 1, 2, 8], 0, f32)
V = reshape(iota(2, 1, 1, f32), [1, 1, 2, 1])
input causal bool=true
Flash, Lse, Seed, Offset = sdpfa_fwd(Q, K, V, is_causal=causal)
Plain, _, _, _ = sdpfa_fwd(Q, K, V, bias=full([1, 1, 3, 2], 0), is_causal=true)
Masked, _, _, _ = sdpfa_fwd(Q, K, V, mask=reshape(iota(6) > 2, [1, 1, 3, 2]))
_, _, OfV = sdpfa_bwd(Flash * 0 + 1, Q, K, V, Flash, Lse, Seed, Offset, is_causal=causal)
A = flatten(Flash)
B = flatten(Plain)
C = flatten(Masked)
D = flatten(OfV)
output A B C D
run sim
print A
# expect: 0    1  1.5
print B
# expect: 1  1.5  1.5
print C
# expect: 0    2  1.5
print D
# expect: 1.5  0.5
bind causal=false
run sim
print A
# expect: 1.5  1.5  1.5
expect_error "in one real dtype" W, X, Y, Z = sdpfa_fwd(Q, K, cast(V, f16))
expect_error "the mask holds bools" W, X, Y, Z = sdpfa_fwd(Q, K, V, mask=Q)
