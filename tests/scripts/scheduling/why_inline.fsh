# The axis, the consumer and the rule; then where the loops part, and what would help.
input X f32[6, 8]
A = exp(X)
Y = -A
output Y
checkpoint defined
why inline X
# expect: X is not inlined, because it is an input
why inline A
# expect: A is not inlined, because no statement inlines it
# expect: `inline_most A` would take it to 2
inline_at A 1
why inline A
# expect: no statement asked for more (line 12: inline_at A 1)
inline_most
why inline A
# expect: A is fully inlined
why inline Y
# expect: Nothing reads this output

restore defined
split A 1 2; split Y 1 4
inline_most A
why inline A
# expect: A[iS2{6} | iS6{4}, iS7{2}]
# expect: They differ because A[1] iS6{4} and Y[1]
# expect: comes from a split by 2 (line 22
# expect: from a split by 4
# expect: as `propagate Y` does
propagate Y
why inline A
# expect: its loops allowed no more when it was last inlined (line 23
# expect: The schedule has changed since: `inline_most A` would now take it to 3

restore defined
reorder Y 1:0
why inline A
# expect: the consumer has that loop as Y[1] iS4{6}

reset
input X f32[6, 1, 8]
S = sum(X, [2])
Y = -S
output Y
inline_most
why inline S
# expect: S[2] (rS5{8}) is a reduction
# expect: It stops at 1, before the broadcast S[1]

reset
input V f32[1, 4]
input P f32[3, 4]
input Q f32[5, 4]
B = set(V)
C = set(B)
Y = C + P
Z = C + Q
output Y Z
inline_most
why inline B
# expect: is stretched both to Y[0] (iS10{3}) and to Z[0] (iS12{5}), which cannot be one loop
# expect: reorder first

# A tensor upstream of a persistent one is persistent too, if something after the sum reads it.
reset
input X f32[6, 8]
A = exp(X)
B = sin(A)
S = sum(B, [1])
Y = B * broadcast(S, [false, true])
Z = A + Y
output Z
inline_most
why inline B
# expect: the reduction S runs over it, and Y needs it again
why inline A
# expect: the reduction S runs over it, and Z needs it again

reset
input Table f32[9, 4]
input I i64[3]
T = set(Table)
Y = index_select(T, I, 0)
output Y
why inline T
# expect: reads T[0] (iS3{9}) at computed indices
