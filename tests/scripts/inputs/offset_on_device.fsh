# needs: cuda
input X f32[33, 6] strides=[2, 1] offset=2
Y = X + 1
output Y
auto
run cuda
# expect: matches the reference
