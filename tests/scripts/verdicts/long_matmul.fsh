# Without its predicate each element gains 511 products.
input A0 f32[8, K0=70000]
input B0 f32[K0, 8]
input Dummy f32[K=65537]
A = slice(A0, [0, 0], [8, K])
B = slice(B0, [0, 0], [K, 8])
C = matmul(A, B)
output C
split C 1 512
propagate C
inline_most
run sim
# expect: matches the reference
set pass.predicates off
expect_error "64 of 64 elements are wrong" run sim
