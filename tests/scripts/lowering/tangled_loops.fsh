# Broadcasts can tie loops together that have nothing to do with each other.

# Each broadcast axis of a sibling matches both of the other's.
input X f32[1, 1, 5]
Copy = set(X)
Mean, Squares, Count = welford(Copy, [2])
Y = Squares + Copy
output Y
run sim

# A sibling's broadcast matches its reduction too, and is merged into another loop.
reset
input X f32[7, 5]
Mean, Squares, Count = welford(unsqueeze(X, 2), [1])
Y = X - Mean
output Y
merge Count 0 2; split Count 0 4; propagate Count
assert promoted(Mean[2]) == 5
run sim

# A producer ties two loops of its reader together through the axis that its own loops come from.
reset
input X f32[3, 1]
Wide = broadcast(X, [false, true, false])
Copy = set(Wide)
Y = minimum(squeeze(Copy, [1]), Wide)
output Y
reorder X 0:-1; split X -1 4; propagate X
inline_most
expect_error "uninline Wide 0" run sim
mend
assert inlined(Wide) == 0 and inlined(Copy) == 0 and not mapped(loop, Copy[2], Wide[2])
run sim

# The reduction after a grid reduction ends outside the loop that the blocks meet in.
reset
input X f32[5, 3]
Rows = sum(X, [1])
Total = sum(Rows, [0])
output Total
parallelize Rows 1 BIDx
inline_most
run sim

reset
input X f32[4, 6]
Y = sum(X, [1])
output Y
split Y 1 2
Part = rfactor(Y, [2])
propagate X
expect_error "the loop of Part[1] lies before the transforms that rfactor fixed" lower
# expect: : propagate X
mend
# expect: set_loop Part logical
run sim
undo; undo
propagate Part
run sim
