# fold computes a tensor straight from its sources, with the views between as index arithmetic.
input X f32[4, 48]
input I i64[4, 1]
Heads = permute(reshape(X, [4, 3, 16]), [1, 0, 2])
K = squeeze(slice(Heads, [1, 0, 0], [2, 4, 16]), [0])
Scale = sum(K * K, [1], keepdim=true)
N = K * Scale
R = cat([-slice(N, [0, 8], [4, 16]), slice(N, [0, 0], [4, 8])], 1)
Picked = take_along_axis(N, I, 1)
Y = N + R + Picked
output Y
checkpoint defined

expect_error "cannot fold Y, because it is an output" F = fold(Y, [N, R, Picked])
expect_error "cannot fold Scale_2: only element-wise operations" F = fold(R)
expect_error "cannot fold X" F = fold(X)
expect_error "R is not computed from I" F = fold(R, [N, I])

Pick = fold(Picked, [Scale])
Key = fold(K)
Turned = fold(R, [N])
show Turned
# expect: Turned = fold(R, [N, N])
run sim
# expect: matches the reference

# A thread that holds both halves of a row swaps them in its registers.
split Y 1 8
parallelize Y 0 BIDx
parallelize Y 2 TIDx
propagate Y
parallelize_like Y
run sim
# expect: matches the reference
assert allocated(N) == 2

# Any other thread would need shared memory.
restore defined
Turned = fold(R, [N])
parallelize N 1 TIDx
parallelize Turned 1 TIDx
expect_error "memory N shared" run sim
