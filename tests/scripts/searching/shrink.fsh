# Literal sizes go down together with their reshapes and slices.
input X f32[64, 4096]
A = reshape(exp(X), [64, 32, 128])
B = slice(A, [0, 0, 32], [64, 32, 128])
Y = reshape(B, [64, 3072])
output Y
shrink sizes.fsh command="! grep -qz 'reshape.*slice.*reshape' {}"
# expect: input X f32[2, 8]
# expect: [2, 2, 4]

# A command judges each candidate, whose name is text to it however it is quoted.
shrink "a b;$(touch no).py" command="! grep -q ops.slice {}"
# expect: it fails with: exit status 1
shrink quoted.fsh command="! grep -q exp '{}' \"{}\""
# expect: 3 statements
# expect: exp(X)
expect_error "exits with 0" shrink none.py command="test -f {}"
expect_error "needs {}" shrink none.py command=false
expect_error "in quotes" shrink none.py command=python {}
expect_error "cannot find or start" shrink none.py command="no-such-program-anywhere {}"

# Another error with the same status is another failure.
shrink kind.fsh command="grep -q slice {} && echo 'error: too thin' || echo 'error: something else'; false"
# expect: slice(
# expect: exit status 1: error: too thin

# Either end of a long fusion goes at once, with the schedule that `auto` gave it.
reset
input H0 f32[8, 8]
H1 = matmul(H0, H0); H2 = matmul(H1, H0); H3 = matmul(H2, H0); H4 = matmul(H3, H0)
H5 = sin(H4); H6 = matmul(H5, H0); H7 = matmul(H6, H0); H8 = matmul(H7, H0)
output H8
auto
shrink middle.fsh command="! grep -q sin {}"
# expect: 3 statements
# expect: H5 = sin(H4)
