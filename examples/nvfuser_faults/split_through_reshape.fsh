# A split that is propagated through a reshape makes two threads write one element.
# needs: nvfuser 0.2.36
input X f32[4, M=8]
R = reshape(X, [2, 2, 2, 4])
Y = sub(X, broadcast(R, [false, false, false, false, true]))
output Y
split Y -1 4
propagate Y
parallelize Y -2 TIDx
set nvfuser 0.2.36
set lowering nvfuser
expect_error "race" run sim
