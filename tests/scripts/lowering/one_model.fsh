# An input that is read two ways maps its rows to its columns, but ties no loops together.
input X f32[6, 6]
A = set(X)
B = transpose(X, 0, 1)
Y = A + B
output Y
parallelize Y 0 TIDy; parallelize Y 1 TIDx
inline_most
set strict on
run sim
loops
why loop Y[0] Y[1]
# expect: no: Y[0] and Y[1] are not one loop
assert mapped(exact, Y[0], Y[1]) and not mapped(loop, Y[0], Y[1])
assert mapped(loop, A[0], Y[0]) and mapped(loop, B[1], Y[1])
dims
# expect: block (6, 6, 1)

reset
input X f32[64, 64]
Y = X + transpose(X, 0, 1)
output Y
auto
run sim
dims
# expect: ran 4 blocks of 64 threads
# expect: grid (4, 1, 1), block (8, 8, 1)

# `dims` gives the shape that is launched: the loops of an input never run.
reset
input X f32[8]
Y = -X
output Y
parallelize X 0 TIDx
dims
# expect: block (1, 1, 1)
# expect: not launched
run sim
# expect: 1 block of 1 thread
