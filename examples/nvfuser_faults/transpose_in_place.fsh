# A transpose that overwrites its input races with its own reads.
# needs: nvfuser 0.2.36
input X i32[M=67, 67]
Y = transpose(X, 1, 0)
output Y alias=X
set nvfuser 0.2.36
auto nvfuser
expect_error "race" run sim
