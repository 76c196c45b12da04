# Row softmax, one block of 256 threads a row.
input X f32[ROWS=1024, 1024]
Peak = max(X, [1])
E = exp(X - broadcast(Peak, [false, true]))
Sum = sum(E, [1])
Y = E / broadcast(Sum, [false, true])
output Y

split Y 1 256
propagate Y
PeakPart = rfactor(Peak, [1])
SumPart = rfactor(Sum, [1])
parallelize Y 0 BIDx
parallelize Y 2 TIDx
parallelize_like Y
inline_most
