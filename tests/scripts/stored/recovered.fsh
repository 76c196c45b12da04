input Precious f32[2, N=3]
Twice = Precious * 2
output Twice
load Precious "f32.npy"
split Twice 1 2
