# A large change opens with its totals.
input X f32[32, 32]
A = -X; B = -A; C = -B; D = -C; E = -D; F = -E; G = -F; H = -G
Y = permute(H, [1, 0])
output Y
checkpoint plain
segment D
memory H shared
parallelize H 1 TIDx; parallelize_like H; parallelize Y 0 serial; parallelize Y 1 TIDx
diff plain
# expect: kernels                   1           2
# expect: traffic of whole buffers  8192 bytes  16384 bytes
# expect: shared memory, at most    0 bytes     4096 bytes
# expect: barriers                  0           1
# expect: tensors that differ
