# A kernel over no elements still reads one.
# needs: nvfuser 0.2.36
input X i32[M=1, N=0]
output X
parallelize X -1 TIDx
parallelize_like X
set nvfuser 0.2.36
set lowering nvfuser
expect_error "out of bounds" run sim
