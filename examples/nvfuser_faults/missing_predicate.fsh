# A split that does not divide, merged again, is read past the end.
# needs: nvfuser 0.2.36
input X f32[2, 2]
output X
split X 1 3
merge X 1
merge X 0
propagate X
set nvfuser 0.2.36
set lowering nvfuser
expect_error "out of bounds" run sim
