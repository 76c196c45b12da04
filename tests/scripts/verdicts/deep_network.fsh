# Without its predicate the first layer sums 512 products instead of 257. Three layers later, no
# bound from the inputs could tell.
input X0 bf16[4, 512]
input V0 bf16[512, 512]
input W2 bf16[512, 512]
input W3 bf16[512, 512]
input W4 bf16[8, 512]
X = slice(X0, [0, 0], [4, 257])
W1 = slice(V0, [0, 0], [512, 257])
L = linear(X, W1)
A = cast(tanh(L), bf16)
B = cast(tanh(linear(A, W2)), bf16)
C = cast(tanh(linear(B, W3)), bf16)
O = linear(C, W4)
output O
split L_6 -1 256
propagate L_6 only=[X, W1, L_1, L_2, L_3, L_4, L_5]
inline_most X W1 L_1 L_2 L_3 L_4 L_5 B_5 B_4 B_2 C_5 C_4 C_2 O_5
run sim
# expect: matches the reference
set pass.predicates off
expect_error "the first wrong value is L_6[0, 0]" run sim
