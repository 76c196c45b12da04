# A Welford over splits that do not divide takes elements more than once.
# needs: nvfuser 0.2.36
input X f32[2]
Mean, M2, N = welford(X, [0])
output M2
split Mean -1 2
split Mean -2 3
split Mean -3 2
propagate Mean
set nvfuser 0.2.36
set lowering nvfuser
expect_error "mismatch" run sim
