# nvFuser cannot take a step back, so an export has the schedule that the mends left.
input X f32[4, 8]
A = exp(X); B = set(A); Y = -B
output Y
inline_most
circular_buffer B 2
mend
# expect: circular_buffer B off
uninline A 1
export mended.py
export mended.cpp
reset
import mended.py
assert inlined(A) == 1 and inlined(B) == 2 and allocated(B) == 1
run sim
reset
import mended.cpp
assert inlined(A) == 1 and inlined(B) == 2 and allocated(B) == 1
run sim
