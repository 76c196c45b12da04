input X f32[M=3, N=64]
Y = set(X)
output Y
split Y 1 4
parallelize Y 2 vectorize
code
# expect: Requires: N is a multiple of 4.
# expect: *(float4 *)&Y[
run sim
bind N=62
expect_error "N is a multiple of 4" run sim

# A constant size is known not to fit before any launch.
reset
input X f32[3, 62]
Y = set(X)
output Y
split Y 1 4
parallelize Y 2 vectorize
expect_error "a size, stride or offset of 62 breaks the alignment" run sim
mend
# expect: parallelize Y 2 serial
# expect: split Y 2 2
# expect: parallelize Y 3 vectorize
code
# expect: *(float2 *)&Y[
run sim

# No access is wider than 16 bytes.
reset
input X f32[64]
Y = -X
output Y
split Y 0 8; inline_most; parallelize Y 1 vectorize
expect_error "one access moves 2, 4, 8 or 16 bytes" lower
mend
# expect: split Y 1 4
run sim

# A slice's start counts too, although the other side could move as a vector.
reset
input X f32[3, 64]
Y = slice(X, [0, 1], [3, 33])
output Y
split Y 1 4
parallelize Y 2 vectorize
expect_error "offset of 1 breaks the alignment" run sim
mend
run sim

reset
input X f32[8, 8]
Y = transpose(X, 0, 1)
output Y
split Y 1 4
parallelize Y 2 vectorize
expect_error "its elements lie 8 apart in X" run sim

# A type spreads through a shared loop.
reset
input X f32[8, 4]
A = exp(X); Y = -A
output Y
inline_most; parallelize A 1 vectorize
expect_error "its loop holds a reduction or more than one operation" lower
mend
# expect: parallelize A 1 serial
run sim

# A reshape splits the channels and merges their inner half with the rest, which stays one run.
reset
input X f32[2, 8, 3, 3]
A = set(X)
Y = reshape(A, [2, 2, 36])
output Y
propagate Y
split A 2 4; parallelize A 3 vectorize
run sim
