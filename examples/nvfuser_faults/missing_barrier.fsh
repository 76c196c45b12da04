# One thread fills a shared buffer, and the others read it with no barrier between.
# needs: nvfuser 0.2.36
input X f32[1, K=2, P=1] strides=[1, 1, 0]
Y = set(X)
output Y
S = cache_before(Y)
merge Y 1
parallelize Y -1 TIDx
memory S shared
set nvfuser 0.2.36
set lowering nvfuser
expect_error "race" run sim
