# A local buffer is indexed by a loop that it was not allocated for.
# needs: nvfuser 0.2.36
input X f32[M=1, 2, 2]
input W f32[4, 2]
input B f32[4]
Y = linear(X, W, B)
output Y
merge Y_4 1
split Y_3 2 3
inline_most
memory Y_4 global
set nvfuser 0.2.36
set lowering nvfuser
expect_error "uninitialised" run sim
