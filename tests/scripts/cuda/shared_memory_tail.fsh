# needs: cuda
# One thread reads all 126 bytes, and the compiler takes the last 14 as a vector of 16.
input X bf16[7, 9]
S = set(X)
Y = set(S)
output Y
memory S shared
parallelize S 0 TIDx
assert smem_bytes() == 126
run cuda
# expect: matches the reference
