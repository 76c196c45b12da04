input X f32[2, 3] values=iota(0, 1)
input R f32[2, 3]
Square = X * X
Y = Square + 0
Z = X * 2
S = sum(R, [1])
output Y Z S
run sim
store Y y.npy
store Z z.npy
store S s.npy
compare Y y.npy
# expect: y.npy matches the reference for Y: 6 elements
compare Square y.npy
compare S s.npy
# expect: random values for R
expect_error "mismatch: Y[0, 1] is 2.0, but the reference gives 1.0; 4 of 6 elements are wrong" compare Y z.npy
expect_error "has shape [2], but Y has shape [2, 3]" compare Y s.npy
expect_error "missing.npy" compare Y missing.npy
set seed 1
expect_error "mismatch: S[0]" compare S s.npy

# A sum whose roundings all go one way is rehearsed before it is called wrong.
reset
input X f32[1000000] values=0.1
Y = sum(X, [0])
output Y
run sim
store Y drift.npy
expect_error "inconclusive" compare Y drift.npy
