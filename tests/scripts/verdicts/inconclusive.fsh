# D is nothing but the rounding error of its sum, so no value of it is wrong, and Y says nothing.
input X f32[4, 4096]
D = sum(X - mean(X, [1], keepdim=true), [1], keepdim=true)
Y = X / D
output Y
expect_error "inconclusive: D_5[0] is" run sim
expect_error "to settle it, `load` inputs" run sim

# No inputs make this finite.
reset
input X f32[N=8]
Y = log(-abs(X) - 1)
output Y
expect_error "inconclusive: most of Y is NaN or infinite" run sim

# A mask of -inf is meant, and so is a NaN that the user gives.
reset
input X f32[8]
input Given f32[8] values=nan
Masked = where(iota(8) < 2, X, -inf)
Spoilt = X + Given
output Masked Spoilt
run sim
# expect: matches the reference

# The variance of one element is NaN. That does not end a sweep, but it is not a pass.
reset
input X f32[N=8]
Y = var(X, [0])
output Y
expect_error "at N=1: inconclusive" sweep N=1..4 run sim
