# An export computes fsh's values where nvFuser's own operation would not. An import has nvFuser's
# meanings, so the values come back only if the export said them in nvFuser's terms.
input A i32[6] values=[-2147483648, -2147483648, 7, -7, 7, 1]
input B i32[6] values=[3, -1, 0, 2, 32, -2]
input X f32[4] values=[1, 1, nan, -7]
input Y f32[4] values=[-inf, 0.1, 2, 2]
Floor = A // B
Rest = A % B
Left = bitwise_left_shift(A, B)
Right = bitwise_right_shift(A, B)
Real = X // Y
Sign = sign(X)
Larger = fmax(X, Y)
Largest = nanmax(X, [0])
Kept = clamp(Y, X, 1.5)
output Floor Rest Left Right Real Sign Larger Largest Kept
run sim
store A a.npy
store B b.npy
store X x.npy
store Y y.npy
export /dev/stdout
# expect: fd.ops.where(step1, 1, B)
# expect: fd.ops.clamp(B, 0, 31)
export values.py
import values.py
export values.cpp
import values.cpp
load A a.npy
load B b.npy
load X x.npy
load Y y.npy
run sim
print Floor[0]
# expect: -715827883
print Floor[1]
# expect: -2147483648
print Floor[2:]
# expect: 0   -4    0   -1
print Rest
# expect: 1    0    0    1    7   -1
print Left[2:]
# expect: 7  -28    0    0
print Right[2:]
# expect: 7   -2    0    0
print Real
# expect: -1    9  nan   -4
print Sign
# expect: 1    1  nan   -1
print Larger
# expect: 1    1    2    2
print Largest
# expect: Largest = 1
print Kept
# expect: 1    1  1.5  1.5

# Partial sums of halves are in f32 here, and the schedule still goes there and back.
reset
input H bf16[64]
S = sum(H, [0])
output S
split S 0 8
P = rfactor(S, [0])
parallelize S 0 TIDx
export partial.py
import partial.py
export partial.cpp
import partial.cpp
run sim
# expect: S bf16[]
