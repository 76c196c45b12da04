# A storage offset counts in alignment.
input X f32[64] offset=2
Y = set(X)
output Y
split Y 0 4
parallelize Y 1 vectorize
expect_error "storage offset of 2" run sim
auto
code
# expect: float2
run sim

reset
input X f32[64] offset=4
Y = set(X)
output Y
split Y 0 4
parallelize Y 1 vectorize
run sim

# So it does for an output that takes the input's place.
reset
input X f32[4096] offset=1
Y = X + 1
output Y alias=X
auto
run sim

reset
input A f16[64, 64] offset=1
input B f16[64, 64] contiguity=false
C = matmul(A, B)
D = transpose(A, 0, 1) + B
S = sum(A, [1])
output C D S
auto
run sim
expect_error "cannot be negative" input V f32[4] offset=-1
