# peel keeps vectors on rows that start between their boundaries.
input X f32[M=6, N=21]
input W f32[N]
L = set(X)
V = L * W + iota(N)
Z = V / sum(V * V, [1], keepdim=true)
Y = set(Z)
output Y
checkpoint defined
split Y 1 4
parallelize Y 0 BIDx
parallelize Y 1 TIDx
propagate Y
parallelize_like Y
parallelize L 2 vectorize
parallelize Y 2 vectorize
inline_most
expect_error "N is a multiple of 4" run sim
expect_error "X is an input" peel X
peel L
peel Y
code
# expect: a whole vector
# expect: float4
run sim
# expect: matches the reference
bind N=3
run sim
# expect: matches the reference

# specialize compiles a size in, until it is bound anew.
bind N=23
specialize X 1
code
# expect: Requires: N = 23
# expect: float *__restrict__ Y)
run sim
# expect: matches the reference

bind N=22
code
# expect: int N)

peel V
expect_error "V is peeled, so it must be a copy" code

# A value that serves several rows cannot follow them all.
restore defined
split L 1 4
parallelize L 2 vectorize
peel L
expect_error "cannot follow" code
