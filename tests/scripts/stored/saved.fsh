input X f32[M=2, 3] strides=[4, 1]
input W bf16[3]
input scale f32=1
set seed 7
set arch sm_80
Y = X * scale
Z = sum(Y, [1])
V = W + W
output Z V
load X f32.npy
load scale scalar.npy
C = cache_after(X)
split Z 1 2
R = rfactor(Z, [1])
parallelize Z 0 BIDx
memory C shared
inline_at Y 1
