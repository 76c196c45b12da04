references
# expect: there is no output yet
input T0 f32[4, 6]
input T1 f32[3, 4, 6]
T2 = reshape(reshape(T0, [24]), [2, 12])
T3 = T0 + T1
output T2 T3
references
# expect: the pointwise reference is T3
# expect: T2  not valid: it lacks an input's axis T1[0]
# expect: T3  valid
why reference T2
# expect: no: T2 cannot be
# expect: chosen   T3
merge T3 0; propagate T3
why reference T3
# expect: is merged into
# expect: it was valid before scheduling
reset

# The rows of a table are reached through the indices.
input Table f32[100, 8]
input Rows i64[5]
Out = index_select(Table, Rows, 0)
output Out
why reference Out
# expect: yes: Out can be
reset

# The axis that a broadcast is stretched to is named where that happens.
input W f32[1, 8]
input X f32[4, 8]
Small = neg(W)
Y = W + X
Z = exp(Y)
output Small Z
why reference Small
# expect: is stretched to Y[0]
