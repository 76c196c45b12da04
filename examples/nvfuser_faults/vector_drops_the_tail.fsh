# After a reshape, 9 elements are stored in vectors of 2, and the last is left out.
# needs: nvfuser 0.2.36
input X f32[M=3, N=3]
Y = reshape(X, [9])
output Y
C = cache_before(Y)
split Y -1 2
parallelize Y -1 vectorize
set nvfuser 0.2.36
set lowering nvfuser
expect_error "never written" run sim
