input X f32[N=8]
A = exp(X)
B = neg(A)
output B
