# Views fold into the index, and a rotation stays in registers.
input X bf16[2, 12, 2, 6, 128]
input W bf16[128]
input C bf16[12, 128]
K = slice(permute(X, [0, 2, 3, 1, 4]), [0, 0, 4, 0, 0], [2, 2, 5, 12, 128])
Repeated = reshape(expand(K, [2, 2, 4, 12, 128]), [2, 8, 12, 128])
checkpoint keys
output Repeated
auto
# expect: 1 kernel:
# expect: 16-byte accesses
run sim

restore keys
N = rms_norm(Repeated, W)
R = cat([-slice(N, [0, 0, 0, 64], [2, 8, 12, 128]), slice(N, [0, 0, 0, 0], [2, 8, 12, 64])], 3)
Y = cast(N * C + R * C, bf16)
output Y
auto
# expect: 1 kernel:
# expect: a thread holds the same places of all 2 pieces
assert smem_bytes() == 512 # one row of W and one of C
run sim

# A rotation along another axis than the innermost goes through memory.
reset
input X f32[64, 48]
E = exp(X)
Y = E + cat([slice(E, [0, 24], [64, 48]), slice(E, [0, 0], [64, 24])], 1)
S = sum(Y, [0])
output S
auto
# expect: reads it shifted
run sim

# A lookup computes only the elements that it takes.
reset
input X f32[9, 500]
input I i64[9, 1]
Y = take_along_axis(exp(X) + 1, I, 1)
output Y
auto
# expect: 1 kernel:
run sim

# A cut names the axes that force it.
reset
input X f32[300, 300]
E = cast(softmax(X, 1), f16)
Y = where(X > 0, E, transpose(E, 0, 1))
output Y
auto
# expect: read it in different arrangements (one loop would have to serve
run sim
# never: fell back
# never: otherwise,
