# A sum of halves is rounded once under every schedule. Each 16 elements hold 256, 1 and -256, and
# a partial sum kept in bf16 would lose the 1.
input Z bf16[4096]
I = iota(4096) % 16
X = cast(where(I == 0, 256, where(I == 1, 1, where(I == 8, -256, 0))) + Z * 0, bf16)
Y = sum(X, [0])
output Y
checkpoint defined
run
print Y
# expect: Y = 256
auto
run
print Y
# expect: Y = 256

# In two kernels, with the partial sums in global memory.
restore defined
split Y 0 8
Parts = rfactor(Y, [1])
segment Parts
run
print Y
# expect: Y = 256

# The exact sum of this column is -0.0484.
reset
input X bf16[T=8192, H=256]
Y = sum(X, [0])
output Y
checkpoint defined
auto
run sim
print Y[198]
# expect: Y[198] = -0.04834

# A vector of eight partial sums is two accesses.
restore defined
set strict on
split Y 0 4 outer
Parts = rfactor(Y, [1])
Stored = cache_after(Parts, [Y])
segment Stored
split Stored 1 8
parallelize Stored 2 vectorize
run sim
print Y[198]
# expect: Y[198] = -0.04834
