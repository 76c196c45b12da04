# Pastes that mean something else in nvFuser than the same words do in fsh.
input Gap f32[2] values=[nan, -3]
input Row f32[2, 4] values=[1, 2, 3, 6, 0, 0, 0, 0]
input Zero f32[2, 4] values=0
input One f32[2, 1] values=1
input Flat f16[1, 1, 6, 8] values=0
Keys = cast(expand(reshape(iota(6), [1, 1, 6, 1]), [1, 1, 6, 8]), f16)
Sign = sign(Gap)
Largest = max(Gap, [0])
output Sign Largest Keys
run sim
print Sign
# expect: nan   -1
print Largest
# expect: Largest = nan
store Gap gap.npy
store Row row.npy
store Zero zero.npy
store One one.npy
store Flat flat.npy
store Keys keys.npy

import nan_ops.py
load X gap.npy
run sim
print Y
# expect: 0   -1

import fmax.cpp
load X gap.npy
run sim
print Y
# expect: Y = -3
import fmax.cpp
history
# expect: Z = add(sum(X, [0]), cast(10.0, f32))

import dropout_one.cpp
Size = sum(abs(Y), [0])
output Size
run sim
print Size
# expect: Size = 0

# With x at 0, the true gradient is dy. nvFuser takes the mean of dy off.
import rms_norm_backward.cpp
load dy row.npy
load x zero.npy
load rstd one.npy
run sim
print out0
# expect: -2   -1    0    3

# The first of two queries sees keys 0 to 4, and the second all six.
import sdpa_causal.py
load k flat.npy
load v keys.npy
run sim
print o[0, 0, 0, 0]
# expect: = 2
print o[0, 0, 1, 0]
# expect: = 2.5

# In evaluation mode nothing is measured, and no running statistic is written.
import batch_norm_order.py
history
# expect: add(rv, 1e-05)
# never: welford
# never: alias

import dtypes.py
run sim
# expect: clamp_int i32[8]
# expect: clamp_half f16[8]
# expect: threshold_int i32[8]
# expect: sign_half f16[8]
# expect: sum_i32 i32[]
# expect: cumsum_i32 i32[8]
# expect: var_half f32[]
# expect: bool_times_float f32[8]
# expect: f_plus_total f64[8]

import raw_reduction.cpp
assert extent(s[1]) == 24 and extent(s[2]) == 1
run sim
# expect: 24 threads
export raw.cpp
import raw.cpp
assert extent(s[1]) == 24 and extent(s[2]) == 1
