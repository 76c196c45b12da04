# Inputs lie in the domains of the functions that they reach.
input X f32[64, 1024]
Y = sum(log10(X), [1])
output Y
run sim
# expect: matches the reference
reset
input A f32[100]
input B bf16[100]
input C f32[100]
input D f64[100]
Y = asin(A) + acos(B) + atanh(C * 1) + acosh(D)
output Y
run sim
# expect: matches the reference

# Where the usual range overflows or leaves a domain, the inputs behind that output get another.
reset
input X f16[4, 64]
input W f16[64, 64]
input V f32[16]
Y = X @ W @ W @ W @ W @ W @ W
Z = V + 1
output Y Z
run sim
# expect: matches the reference
# expect: to keep the outputs finite, fsh drew X from -0.5 to 0.5 and W from -0.5 to 0.5

reset
input X f32[64]
Y = sqrt(X - 3)
output Y
run sim
# expect: matches the reference
# expect: fsh drew X from 4 to 8
