# A slice of one row is not broadcast to the other operand's rows.
# needs: nvfuser 0.2.36
input X f32[M=2, N=1]
S = slice(X, [1, 0], [2, N])
Y = add(S, X)
output Y
inline_most
set nvfuser 0.2.36
set lowering nvfuser
expect_error "mismatch" run sim
