# online finds a maximum and the sum of exponentials that is shifted by it in one pass.
input X f32[M=5, N=70]
input Hide bool[M, N]
S = where(Hide, -inf, X * 30)
Peak = max(S, [1], keepdim=true)
Total = sum(exp(S - Peak), [1])
Across = sum(exp(S - Peak), [0])
Other = sum(exp(X - Peak), [1])
Y = log(Total) + squeeze(Peak, [1]) + Other * 0
output Y Across
expect_error "Across is not sum(exp(X - M))" A, B = online(Across)
expect_error "Other is not sum(exp(X - M))" A, B = online(Other)

A, B = online(Total)
run sim
# expect: matches the reference
expect_error "are factored together" P = rfactor(A, [1])

# In runs of 4, then along a loop, across threads and across blocks.
split A 1 4
split A 1 3
split A 1 2
parallelize A 1 BIDy
parallelize A 3 TIDx
A1, B1 = rfactor([A, B], [4])
A2, B2 = rfactor([A, B], [2])
run sim
# expect: matches the reference
bind N=9
run sim
# expect: matches the reference
