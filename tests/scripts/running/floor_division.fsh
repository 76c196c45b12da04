# `//` gives Python's value, also where a - a % b would overflow.
input X i32[1]
input L i64[1]
input R f32[1]
Least = (X * 0 - 2147483647 - 1) // 3
Most = (L * 0 + 9223372036854775807) // (L * 0 - 3)
Endless = (R * 0 + 1) // (R * 0 - inf)
Tenths = (R * 0 + 1) // 0.1
output Least Most Endless Tenths
run
# expect: matches the reference
print Least[0]
# expect: -715827883
print Most[0]
# expect: -3074457345618258603
print Endless[0]
# expect: = -1
print Tenths[0]
# expect: = 9
