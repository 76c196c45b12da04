# needs: cuda
# Integers wrap in the kernel too, where C++ would take X + 1 > X for granted.
input X i32[N=64]
Y = (X + 2147483647) > X
output Y
auto
run sim
run cuda
# expect: matches the reference
# expect: matches the reference
