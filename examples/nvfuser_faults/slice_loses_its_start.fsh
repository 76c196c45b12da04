# A slice of one element that is then reshaped is read from element 0.
# needs: nvfuser 0.2.36
input X f64[M=3, N=7, 17]
S = slice(X, [0, 0, 8], [M, N, 9])
R = stride_order(S, [1, 0, 2])
Y = reshape(R, [3, -1, 1])
Z = sigmoid(Y)
output Y Z
set nvfuser 0.2.36
auto nvfuser
expect_error "mismatch" run sim
