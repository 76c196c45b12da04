# Where a scheduler's inlining cannot hold, `auto` takes it back itself.
input X f32[3, M=8]
Column = slice(X, [0, 2], [3, 3])
input A f32[3, 2]
input B f32[3, 2]
P = Column * A
Y = where(P > 0, P, B)
Z = exp(Y)
output Y Z
auto
# expect: # otherwise, no axis in the loop of
# expect: uninline
mend
# expect: nothing to mend
run sim
