# Rows and columns are shared among threads, blocks or two kernels, as their sizes call for.
input X f32[M=300, N=1024]
Y = sum(X, [1])
output Y
auto
# expect: 1. reduction, writing Y
# expect: 64 threads share a row of 256 loads
run sim

bind M=2 N=70000
auto
# expect: too few rows for the SMs
run sim

bind M=1000 N=3
auto
# expect: No vectors: no large operand has contiguous runs of an even length
# expect: rows are short, so a block takes 128
run sim

reset
input X f16[M=40, N=4096]
V, Mean = var_mean(X, [0])
output V Mean
auto
# expect: 1 kernel:
# expect: threads side by side on the kept axes
run sim

bind M=3001 N=24
auto
# expect: 1 kernel:
# expect: too few columns for the SMs
# expect: one set of barriers for all of these sums
run sim

# The last block to finish one of two sums could not combine them.
reset
input X f32[3001, 24]
Y = sum(X, [0]) / sum(X * X, [0])
output Y
auto
# expect: 2 kernels:
# expect: 24 columns alone cannot keep 132 SMs busy, so the rows go in 30 strips
run sim
# never: fell back
