# Products at ragged sizes, in each layout, with batches and epilogues.
input A bf16[M=70, K=136]
input B bf16[K, N=88]
C = matmul(A, B)
output C
auto
# expect: 1. matmul, writing C
# expect: circular_buffer A_tile
# expect: tensor_cores
run sim
profile
# expect: 0 bank conflicts
code
# expect: cp.async.cg
# expect: mma.sync
# expect: ldmatrix

bind M=33 K=71 N=45
auto
# expect: 2 bytes each: the sizes and strides allow no more
# expect: tensor_cores
run sim

bind M=17 K=4200 N=24
auto
# expect: blocks share out the depth
run sim

bind M=40 K=50 N=30
set arch sm_75
auto
# expect: of the tile's rows in registers
run sim

reset
set arch sm_90
input X f16[3, 41, 72]
input W f16[56, 72]
input Bias f16[56]
input Skip f16[3, 41, 56]
Y = cast(gelu(linear(X, W, Bias)) + Skip, f16)
output Y
auto
# expect: 1 kernel:
# expect: tensor_cores
run sim

# Heads that are split off by a reshape are a batch, and the product is stored narrow.
reset
input Q bf16[40, 96]
input K bf16[40, 96]
Qh = permute(reshape(Q, [40, 3, 32]), [1, 0, 2])
Kh = permute(reshape(K, [40, 3, 32]), [1, 2, 0])
Scores = matmul(Qh, Kh)
Y = softmax(Scores, 2)
output Y
auto
# expect: 2 kernels:
# expect: cut after Scores:
# expect: tensor_cores
run sim

reset
input A f32[67, 50]
input B f32[50, 41]
C = matmul(A, B)
output C
auto
# expect: 1. matmul, writing C
run sim

reset
input X f32[64]
input W f32[48, 64]
Y = linear(X, W)
output Y
auto matmul
# expect: a product with a vector reads each element once and needs no tiles
run sim
# never: fell back

# Operands with odd rows get an aligned copy, which cp.async can load.
reset
input A bf16[M=512, K=67]
input B bf16[K, N=513]
C = matmul(A, B)
output C
auto
# expect: 2 kernels:
# expect: each row starts on a 16-byte boundary
code
# expect: copy_async_or_zero<16>
run sim

# Without tensor cores, rows of odd length move one element at a time, and still meet in no bank.
reset
input A f32[M=200, K=67]
input B f32[N=301, K]
C = linear(A, B)
output C
auto
# expect: all threads copy B, 4 bytes each
run sim
profile
# expect: ; 0 bank conflicts
bind K=7
auto
profile
# expect: ; 0 bank conflicts
