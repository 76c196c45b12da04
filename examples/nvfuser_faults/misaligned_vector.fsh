# Rows of 5 elements are loaded in vectors of 4.
# needs: nvfuser 0.2.36
input X f32[2, M=5]
output X
Y = X * full([2, M], 2, f32)
C = cache_after(X)
split C -1 4
parallelize C -1 vectorize
set nvfuser 0.2.36
set lowering nvfuser
expect_error "misaligned" run sim
