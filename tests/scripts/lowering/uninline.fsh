input X f32[4, 8]
A = exp(X); B = -A; Y = B + A
output Y
inline_most
expect_error "which other tensors share" split B 1 2
uninline A 1
expect_error "which other tensors share" split B 1 2
uninline B -2
assert inlined(A) == 1 and inlined(B) == 1 and allocated(B) == 8
split B 1 2
run sim
expect_error "A is inlined at 1, so it cannot go back to 2" uninline A 2
uninline A
assert allocated(A) == 32 and not mapped(loop, A[0], Y[0])
run sim
inline_at A 1
assert inlined(A) == 1

# `auto` replaces it like any other step.
auto
run sim
