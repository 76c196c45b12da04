# Overlapping strides are read as they are, and the reference sees the same values.
input X f32[5, 3] strides=[1, 1]
Y = X + 0
Spread = max(abs(slice(X, [1, 0], [5, 2]) - slice(X, [0, 1], [4, 3])), [0, 1])
output Y Spread
index Y
# expect: X[i0 + i1]
show X
# expect: elements may overlap
run sim
print Spread
# expect: Spread = 0
store Y window.npy
load X window.npy
auto
run sim

reset
input X f32[5, 3]
Y = X + 0
output Y
run sim
store Y dense.npy
input W f32[5, 3] strides=[1, 1]
expect_error "one address" load W dense.npy
Z = W + 1
expect_error "cannot be written" output Z alias=W

# `bind` changes no stride that is a number, whether it left a gap or not.
reset
input A f32[M=4, N=8] strides=[16, 1] values=iota(0, [16, 1])
input B f32[M, N] strides=[8, 1]
input C f32[M, N] strides=[N + 2, 1]
Y = A + B + C
output Y
bind N=32
show A B C
# expect: has stride 16
# expect: has stride 8
# expect: has stride 34
run sim
print A[0, 16]
# expect: A[0, 16] = 16
print A[1, 0]
# expect: A[1, 0] = 16

# Nor does another allocation domain.
reset
input X f32[4, 6] strides=[8, 1]
Y = X + 0
output Y
reorder X.alloc 0:1
index Y
# expect: 8
run sim
split X.alloc 0 2
show X
# expect: has stride 8
run sim

reset
expect_error "cannot be negative" input X f32[4] strides=[-1]
input X f32[N=4] strides=[N - 2]
expect_error "a stride cannot be negative" bind N=1
expect_error "overflows 64 bits" input V f32[4] strides=[4000000000000000000]
expect_error "given twice" input V f32[4] strides=[1] strides=[2]

# The stride of an axis that is bound to 1 is never used, so it hinders no vector.
reset
input X f32[M=1, N=16] strides=[1, 1]
Y = set(X)
output Y
merge Y 0
split Y 0 4
parallelize Y 1 vectorize
run sim
