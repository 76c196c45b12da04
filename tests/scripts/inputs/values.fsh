input A f32[2, 2] values=[[nan, 1], [-inf, _]]
input B i64[2, 3] values=iota(10, 2)
input C f32[2, 3] strides=[0, 1] values=iota(0.5, [0, 1])
input D bf16[3, 3] values=eye
input E i32[N=500] values=randint(3, 6)
input F bf16[N] values=uniform(0.5, 1)
input G f32[N] values=randint(-1, 2)
input H bool[2] values=true
Y = A + 0
E_low = min(E, [0])
E_high = max(E, [0])
F_low = min(F, [0])
F_high = max(F, [0])
G_fractions = sum(abs(G - floor(G)), [0])
output Y E_low E_high F_low F_high G_fractions
run sim
print Y[0, 0]
# expect: Y[0, 0] = nan
print Y[0, 1]
# expect: Y[0, 1] = 1
print Y[1, 0]
# expect: Y[1, 0] = -inf
print B[1, 2]
# expect: B[1, 2] = 20
print C[1, 2]
# expect: C[1, 2] = 2.5
print D[1, 1]
# expect: D[1, 1] = 1
print D[1, 2]
# expect: D[1, 2] = 0
print H[1]
# expect: H[1] = true
print E_low
# expect: E_low = 3
print E_high
# expect: E_high = 5
print F_low
# expect: F_low = 0.5
print F_high
# expect: F_high = 0.99
print G_fractions
# expect: G_fractions = 0

reset
expect_error "the list of values has 3" input X f32[2] values=[1, 2, 3]
expect_error "cannot hold 1.5" input X i32[2] values=[1, 1.5]
expect_error "the lower one first" input X f32[2] values=uniform(1, 0)
expect_error "use randint" input X i64[2] values=uniform(0, 4)
expect_error "at least two axes" input X f32[2] values=eye
input X f32[N=2] values=[1, 2]
input W f32[2, 2] strides=[1, 1] values=[1, 2, 3, 4]
Y = X + W
output Y
expect_error "W[0, 1] and W[1, 0] one address" run sim
reset
input X f32[N=2] values=[1, 2]
Y = X + 0
output Y
bind N=3
expect_error "a list of 2 values" run sim
