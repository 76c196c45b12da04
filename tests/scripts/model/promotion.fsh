# Reuse: the consumer's merge already takes the promoted inputs.
input T0 f32[1, 5]
input T1 f32[6, 5]
T2 = set(T0)
T3 = T2 + T1
output T3
merge T2 0; merge T3 0
inline_at T2 1
assert promoted(T2[0]) == 30 and extent(T2[0]) == 5
why promoted T2[0]
# expect: is promoted to T3[0]
# expect: upstream  the broadcast T2.logical[0]
# expect: it is the same merge
# expect: chosen
# never: nvFuser stops here
reset

# Replay, and the second pass for a tensor that lacks the dimension altogether.
input T0 f32[8]
input T1 f32[8, 3]
T2 = set(T0)
T3 = broadcast(T2, [false, true])
T4 = T3 + T1
output T4
merge T4 0; split T4 0 2 outer
propagate T4
inline_at T2 1; inline_at T3 1
assert promoted(T2[1]) == 12 and promoted(T3[1]) == 12 and allocated(T2) == 12
why promoted T2[1]
# expect: its loop has extent 12
# expect: step 3
# expect: iS24{12} is made to stand in for T2[1]
# expect: step 5
why promoted T2.logical[0]
# expect: only partly inlined
why loop T2[1] iS24
# expect: loop promotion repeated the outer split by 2
groups exact iS24
# expect: T4[1]
reset

# No axis covers two unrelated widths.
input T0 f32[5]
input T1 f32[5, 3]
input T2 f32[5, 4]
T3 = set(T0)
T4 = broadcast(T3, [false, true])
T5 = T4 + T1
T6 = broadcast(T3, [false, true])
T7 = T6 + T2
output T5 T7
merge T4 0; merge T5 0; merge T6 0; merge T7 0
inline_at T3 1; inline_at T4 1; inline_at T6 1
why promoted T3[0]
# expect: no promotion:
# expect: because T3 is inlined into
groups loop T3
# expect: none
reset

# The shortcut, and a reshaped axis.
input T0 f32[4, 6]
T1 = exp(T0)
T2 = reshape(T1, [24])
output T2
why promoted T1[0]
# expect: is its own promotion
# expect: shortcut
input T3 f32[4]
T4 = broadcast(T3, [false, true])
T5 = T4 + T0
output T5
inline_at T4 1
merge T1 0
inline_at T1 1
input T6 f32[1, 6]
T7 = set(T6)
T8 = T7 + T0
output T8
inline_at T7 2
why promoted T1[0]
# expect: a reshape or a resize made it
reset

# The answer names the tensor that stretches the broadcast, not the last one of its loop.
input X f32[4, 8]
input W f32[8]
V = neg(X)
Wb = broadcast(W, [true, false])
Xs = set(X)
Y = Xs * Wb
Z = Y + V
output Z
inline_most
why promoted Wb[0]
# expect: Wb's 1 is stretched inside Y's loop over 4, so it runs over 4.
# expect: is stretched to Y[0]
# never: Z[0]
reset

input A f32[1, 4]
input C f32[3, 4]
B = set(A)
Y = B + C
output Y
merge B 0; merge Y 0
checkpoint merged
inline_at B 1
why promoted B[0]
# expect: B's 1x4 is merged inside Y's loop over 3x4, so it runs over 12.
why promoted Y[0]
# expect: Y's 3x4 keeps its own extent, so it runs over 12.
restore merged
split B 0 2 outer; split Y 0 2 outer
inline_at B 1
why promoted B[1]
# expect: B's 2 is split from its 1x4, which is merged inside Y's loop over 3x4, so it runs over 6.
