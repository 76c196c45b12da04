# Where groups form a cycle, a reason is still about the axes that were asked about.
input Q f32[128]
Lo = slice(Q, [0], [64])
Hi = slice(Q, [64], [128])
R = cat([Hi, Lo], 0)
Y = R + Q
output Y
why exact Lo[0] Hi[0]
# expect: are different resizes of Q[0]
# expect: (line 3: Lo = slice(Q, [0], [64]))
# expect: (line 4: Hi = slice(Q, [64], [128]))
why exact Q[0] Lo[0]
# expect: Lo[0] iS2{64}rf is made from Q[0] iS0{128}, by way of a resize by 0 and -64 (line 3
why exact Y[0] Lo[0]
# expect: is made from Lo[0] iS2{64}rf, by way of a resize by 64 and 0 (line 5
# never: only made from that
reset

# No transform makes an input's axis, so the answer names the axis that one does make.
input X f32[24]
input U f32[4, 6]
input V f32[3, 8]
A = reshape(X, [4, 6])
B = reshape(X, [3, 8])
C = A + U
D = B + V
output C D
why exact U[0] V[0]
# expect: U[0] iS1{4} is mapped to A[0]
# expect: V[0] iS3{3} is mapped to B[0]
# expect: are different splits of X[0]
reset

# Two axes of one extent that a broadcast is stretched to.
input W f32[1]
input P f32[4]
input S f32[4]
E = W + P
F = W + S
output E F
why exact E[0] F[0]
# expect: meet only by way of a broadcast: W[0]
# never: extents differ
