# Thirds of one range are the same thirds, before and after a reshape.
input A f32[30]
B = reshape(A, [6, 5])
input C f32[6, 5]
D = reshape(C, [30])
output B D
checkpoint plain
split A 0 3 outer; split B 0 3 outer
split C 0 3 outer; split D 0 3 outer
assert mapped(almost_exact, A[0], B[0]) and not mapped(exact, A[0], B[0])
assert mapped(almost_exact, C[0], D[0]) and not mapped(exact, C[0], D[0])
assert not mapped(almost_exact, A[1], B[1]) and not mapped(almost_exact, C[1], D[1])
why almost_exact A[0] B[0]
# expect: into 3 equal parts, one at once and one after an outer split by 6 (line 3
why almost_exact D[0] C[0]
# expect: into 3 equal parts, one before and one after its merge with

# Only the number of parts counts in a split of a split; across a merge, both must be outer splits.
restore plain
split A 0 10; split B 0 2
split C 0 2; split D 0 10
assert mapped(almost_exact, A[0], B[0]) and not mapped(almost_exact, C[0], D[0])

# Quarters of 6 and of 30 end in different places, and so do fifths.
restore plain
split A 0 4 outer; split B 0 4 outer
split C 0 5 outer; split D 0 5 outer
assert not mapped(almost_exact, A[0], B[0]) and not mapped(almost_exact, C[0], D[0])
reset

# A split must divide under every binding, not just this one.
input E f32[N=6, M=5]
input G f32[6, M]
F = neg(E)
H = neg(G)
output F H
merge F 0; merge H 0
split E 0 3 outer; split F 0 3 outer
split G 0 3 outer; split H 0 3 outer
assert not mapped(almost_exact, E[0], F[0]) and mapped(almost_exact, G[0], H[0])
