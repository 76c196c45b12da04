# What nvFuser takes a path of its own for is one call after saving, exporting and importing.
input A f16[1, 2, 4, 8]
input W f16[8, 8]
input I i64[1, 2, 4, 3]
M = A @ W
L = linear(M, W, sum(W, [0]))
O, Lse, Seed, Offset = sdpfa_fwd(L, A, A, is_causal=true)
DQ, DK, DV = sdpfa_bwd(O, L, A, A, O, Lse, Seed, Offset, scale=0.5)
S = cummax(DQ, 3, 1)
G = gather(S, I, 3)
E = embedding(I, W)
P = select(G, 1, 1)
N = normal([4], 1, 2, f32, seed=3)
output P E N DK DV
save saved.fsh
reset
source saved.fsh
export whole.py
import whole.py
export whole.cpp
import whole.cpp
history
# expect: M = matmul(A, W)
# expect: L = linear(M, W, L_1)
# expect: O, Lse, Seed, Offset = sdpfa_fwd(L, A, A, is_causal=true)
# expect: DQ, DK, DV = sdpfa_bwd(O, L, A, A, O, Lse, seed=Seed, offset=Offset, scale=0.5)
# expect: S = cummax(DQ, 3, 1.0)
# expect: G = gather(S, I, 3)
# expect: E = embedding(I, W)
# expect: P = select(G, 1, 1)
# expect: N = normal([4], 1.0, 2.0, f32, seed=3 ^

# A schedule in comments finds the steps under the names that it knew.
reset
input A f16[64, 64]
Y = relu(A @ A)
output Y
auto
export auto.py
import auto.py
history
# expect: matmul(A, A)
# expect: tensor_cores
run sim

# The steps are written out if something needs one, or if nvFuser would refuse the call.
reset
input A f32[4, 4]
input J i32[4, 4]
M = A @ A
Z = M_3 + 1
K = J @ J
output M Z K
export steps.py
# expect: M is written in the steps that fsh computes it by, since one of them is used
import steps.py
history
# expect: M = sum(M_3, [1])
# expect: K = cast(K_5, i32)

# A scan's result has its operand's axes and no other.
reset
input X f32[4, 6]
Y = cumsum(X, 0)
output Y
assert extent(Y[0]) == 4 and extent(Y[1]) == 6 and extent(Y[-1]) == 6
