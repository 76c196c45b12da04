# Wholes are written in their parts, so every binding is consistent.
input X f32[2, 48, 1536]
input Cos f32[48, 128]
Heads = reshape(X, [2, 48, 2, 6, 128])
Q = slice(Heads, [0, 0, 0, 0, 0], [2, 48, 2, 4, 128])
K = slice(Heads, [0, 0, 0, 4, 0], [2, 48, 2, 5, 128])
Flat = reshape(Q, [2, 48, 8, 128])
Low = slice(Flat, [0, 0, 0, 0], [2, 48, 8, 64])
High = slice(Flat, [0, 0, 0, 64], [2, 48, 8, 128])
Y = cat([-High, Low], -1) * broadcast_in_dim(Cos, [2, 48, 8, 128], [1, 3])
output Y K
symbolize
# expect: N3=2 N4=4 N5=64 N6=64 N1=2 N2=48
# expect: input X f32[N1=2, N2=48, N3 * (N4 + 2) * (N5 + N6)]
assert extent(X.logical[2]) == 1536 and extent(Y.logical[2]) == 8
bind N1=3 N2=5 N3=2 N4=3 N5=2 N6=7
assert extent(X.logical[2]) == 90 and extent(Y.logical[2]) == 6 and extent(Cos.logical[1]) == 9
assert extent(K.logical[3]) == 1 and extent(Low.logical[3]) == 2
sweep N3=1..2 N4=1..3 N5=1..3 run sim
# expect: passes at all 18 sizes
symbolize
# expect: no literal size can become a symbol
undo; undo
expect_error "unknown symbol" bind N1=3

# Equal sizes that need not agree get symbols of their own, and the schedule stays.
reset
input A f32[64, 64]
input N1 f32[64]
Y = sum(A, [0]) + N1
output Y
split Y 0 16
parallelize Y 1 TIDx
symbolize
# expect: input A f32[N2=64, N3=64]
# expect: input N1 f32[N3]
bind N3=20
assert extent(Y[0]) == 2 and extent(A.logical[0]) == 64
run sim

# Two divisions of one size are refined, with -1 too; those that do not nest stay.
reset
input X f32[4096]
input Odd f32[6, 4, 10]
A = reshape(X, [32, 128])
B = reshape(X, [-1, 1024])
C = reshape(Odd, [4, 6, 10])
output A B C
symbolize
# expect: input X f32[N1 * N2 * N3]
# expect: input Odd f32[6, 4, N4=10]
# expect: 4 literals must stay
bind N1=2 N2=3 N3=5 N4=2
assert extent(A.logical[0]) == 6 and extent(B.logical[0]) == 2 and extent(B.logical[1]) == 15
run sim

# Strides follow their shapes and keep their gaps. A pad's width is no size.
reset
input X f32[8, 16] strides=[1, 8]
input G f32[8, 16] strides=[20, 1]
Y = pad(in0 + in1, [3, 3])
output Y
symbolize
# expect: input X f32[N1=8, N2=16] strides=[1, N1]
# expect: input G f32[N1, N2] strides=[N2 + 4, 1]
bind N1=3 N2=2
assert extent(Y.logical[1]) == 8
run sim

# Symbols that must agree become one, one that is divided gives way, and `bind` is taken in.
reset
input A f32[M=4, K=8]
input B f32[L=4, K]
bind M=6 L=6
assume L K "a phrase"
Y = reshape(A + B, [L, 2, 4])
output Y
symbolize
# expect: input A f32[M=6, N1 * N2]
# expect: K has given way to N1 * N2
# expect: L has given way to M
bind M=3
run sim
# expect: assumed N1=2, N2=4 and a phrase
