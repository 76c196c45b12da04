import segment_set.py
export cut.cpp
import cut.cpp
export cut.py
import cut.py
show c
# expect: c = segment_set(b)
auto
# expect: 2 kernels
# expect: it is a segment_set
run sim

import lost_on_export.py
export lost.py
import lost.py
history
# expect: T2 = segment_set(T1)

# Neither shared memory, nor computing it again, nor a product's tiles go round the cut.
reset
input X f16[64, 64]
C = segment_set(cast(X, f32))
Y = slice(C, [0, 0], [64, 32]) + slice(C, [0, 32], [64, 64])
output Y
auto
# expect: 2 kernels
run sim
reset
input X f16[64, 64]
C = segment_set(cast(X, f32))
Y = C @ cast(X, f32)
output Y
auto
# expect: 2 kernels
run sim
