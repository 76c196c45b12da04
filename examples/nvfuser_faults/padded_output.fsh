# An allocation domain that is split changes the shape of the output.
# needs: nvfuser 0.2.36
input X f32[1, 1]
Y = set(X)
output Y
split Y -1 2
set_allocation Y loop
set nvfuser 0.2.36
set lowering nvfuser
expect_error "the shape" run sim
