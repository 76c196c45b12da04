# Loops that are resized, undone or borrowed, as nvFuser's resize scheduler makes them.
# RoPE's rotation: each half is computed from a copy of its own, in the loops of the result.
input X f32[N=5, 8]
input C f32[8]
E = sin(X)
Lo = slice(E, [0, 0], [N, 4])
Hi = slice(E, [0, 4], [N, 8])
R = cat([-Hi, Lo], 1)
K = cos(C)
Y = R * K + E
output Y
checkpoint defined

propagate_resize Hi
expect_error "the loops of E leave elements out" lower
# expect: `mend` would add:
mend
# expect: set_loop E logical
run sim

restore defined
E1 = recompute(E, [Lo]); E2 = recompute(E, [Hi])
propagate_resize Lo; propagate_resize Hi; propagate_resize R_2; propagate_resize R_3
merge Y 0; split Y 0 16; parallelize Y 0 BIDx; parallelize Y 1 TIDx
loops_like Y update
inline_most
assert inlined(E1) == 2 and inlined(E2) == 2 and inlined(K) == 2 and allocated(E2) == 1
show E2
# expect: Resize: iS
# expect: by -4 and 0
# expect: by 0 and 4
why predicate E2
# expect: a resized loop has trips past the end of
why exact K[0] Y[0]
run sim
# expect: matches the reference
bind N=7
run sim

# An output, or a tensor of an earlier kernel, is needed whole. Idle trips alone may be cut.
reset
input X f32[10]
A = exp(X)
B = slice(A, [2], [3])
Y = -A
output B Y
checkpoint whole
resize Y 0 -1 0
expect_error "but it is an output" lower
restore whole
resize Y 0 3 2; resize Y 0 -2 -2
run sim
restore whole
segment A
resize A 0 0 -1
expect_error "leave elements out" lower
restore whole
expect_error "cut off more than there is" resize A 0 -6 -5
expect_error "is no slice or pad" propagate_resize Y

# A slice of one element leaves a broadcast, and a reader may be a constant away.
reset
input X f32[10]
A = exp(X)
B = slice(A, [2], [3])
P = sin(X)
Q = slice(P, [3], [6])
output B Q
propagate_resize B
resize P 0 -2 -3
assert allocated(A) == 1 and allocated(P) == 5
run sim
resize P 0 -2 0
expect_error "Q may read those" lower

# Reshapes are passed in both directions.
reset
input X f32[12]
A = reshape(X, [3, 4])
A2 = exp(A)
F = reshape(A2, [12])
B = reshape(X, [2, 6])
G = reshape(B, [12])
Y = F + G
output Y
checkpoint reshapes
loops_like B
inline_most
assert mapped(loop, A2[1], Y[1]) and extent(A2[1]) == 6 and allocated(A2) == 1
show A2
# expect: Outer split
run sim
restore reshapes
cancel_reshapes X
assert mapped(exact, A2[0], X[0])
run sim
restore reshapes
expect_error "its result has another extent" undo_transform A2 B[0] 0 1
expect_error "cannot be the loops of A2" set_loop A2 A2[0]
split B 1 4
add_loop A2 1 2
expect_error "only an even split can be undone" undo_transform A2 B[1] 1 2
undo_transform B B[1]
assert extent(B[1]) == 6

# A loop along an axis that the tensor lacks writes each element once.
reset
input X f32[6]
input Z f32[M=3, 6]
A = exp(X)
Y = A + Z
output A Y
set_loop A Z[0] A[0]
parallelize A 0 TIDx
why exact A[0] Y[0]
# expect: a loop over a copy of it
run sim
bind M=0
expect_error "which is empty at these sizes" lower

# A persistent tensor can share the loops of the reduction, and still be there afterwards.
reset
input X f32[4, 16]
E = exp(X)
Late = -E
S = sum(E * 2, [1], keepdim=true)
Y = Late / S
output Y
inline_most
compute_with E 2
show E
# expect: ca_pos( 1 ) compute_with( 2 )
assert mapped(loop, E[1], S_1[1]) and not mapped(loop, E[1], Late[1]) and allocated(E) == 16
expect_error "which other tensors share" split E 1 2
run sim
uninline E 1
assert not mapped(loop, E[1], S_1[1])
inline_at E 2 force
why inline E
# expect: was forced to 2
expect_error "would have to run both before and after" lower
