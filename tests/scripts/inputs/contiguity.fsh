# What is declared not contiguous has its strides as arguments, even where it is dense.
input X f32[8, 16] contiguity=false
Y = set(X)
output Y
index Y
# expect: X_stride0
# expect: X_stride1
run sim
merge Y 0
split Y 0 4
parallelize Y 1 vectorize
expect_error "declared not contiguous" run sim
auto
run sim

# An outer axis that is not contiguous allows a vector if its stride does.
reset
input X f32[M=8, N=16] strides=[18, 1] contiguity=[false, true]
Y = set(X)
output Y
split Y 1 4
parallelize Y 2 vectorize
expect_error "X_stride0 is a multiple of 4" run sim
auto
run sim

# The declared order stays apart from the strides.
reset
input X f32[4, 6] strides=[1, 4] contiguity=false stride_order=[1, 0] values=iota(0, 1)
Y = X + 0
output Y
assert extent(X.alloc[0]) == 4
run sim
print Y[1, 2]
# expect: Y[1, 2] = 8

# A stride of 0 is an expansion only if nothing else is declared.
reset
input A f32[4, 6] strides=[0, 1] contiguity=[false, true]
input B f32[4, 6] contiguity=[none, true]
Y = A + B
output Y
show A B
# expect: iS0{4}
# expect: ex 4
run sim

reset
input X f32[4, 6] strides=[8, 1] contiguity=true
Y = X + 0
output Y
expect_error "axis 0 of X is contiguous" run sim
expect_error "its stride must be 0" input V f32[4] strides=[1] contiguity=[none]
expect_error "one entry for each axis" input V f32[4] contiguity=[true, true]
expect_error "true or false" input V f32[4] contiguity=1
expect_error "each number from 0 to 1 once" input V f32[4, 4] stride_order=[1, 1]
expect_error "no axes" input V f32[4] cpu

# An output still overwrites an input that is only declared not to be contiguous.
reset
input X f32[4, 6] contiguity=false
Y = X + 1
output Y alias=X
run sim
# never: a buffer of its own
