# Bias + GELU, one thread an element.
input X f32[ROWS=1024, 1024]
input B f32[1024]
H = X + B
Y = 0.5 * H * (1 + tanh(0.79788456 * (H + 0.044715 * H * H * H)))
output Y

merge Y 0
split Y 0 256
propagate Y
parallelize Y 0 BIDx
parallelize Y 1 TIDx
parallelize_like Y
inline_most
