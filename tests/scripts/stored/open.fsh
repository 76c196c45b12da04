# fsh 0.1.0 wrote every other file in this folder, and each must open whole. Never write them again
# with a later fsh. The tests of the prompt open `history` and recovered.fsh as a prompt finds them.

source saved.fsh
history
# expect: 1  input X f32[M=2, 3] strides=[4, 1]
# expect: 2  input W bf16[3]
# expect: 3  input scale f32=1
# expect: 4  set seed 7
# expect: 5  set arch sm_80
# expect: 6  Y = X * scale
# expect: 7  Z = sum(Y, [1])
# expect: 8  V = W + W
# expect: 9  output Z V
# expect: 10  load X f32.npy
# expect: 11  load scale scalar.npy
# expect: 12  C = cache_after(X)
# expect: 13  split Z 1 2
# expect: 14  R = rfactor(Z, [1])
# expect: 15  parallelize Z 0 BIDx
# expect: 16  memory C shared
# expect: 17  inline_at Y 1
run sim
debug
continue
print Z[1]
# expect: 20.25

reset
source recovered.fsh
assert extent(Twice[2]) == 2
run sim
debug
continue
print Twice[1, 2]
# expect: = 4

# Each array is a multiple of -1, 0, ... 4, and loads into the dtype that it came from.
reset
input A i64[2, 3]; load A i64.npy
input I i32[2, 3]; load I i32.npy
input F f32[2, 3]; load F f32.npy
input D f64[2, 3]; load D f64.npy
input H f16[2, 3]; load H f16.npy
input B bf16[2, 3]; load B bf16.npy
input P bool[2, 3]; load P bool.npy
input s f32=0; load s scalar.npy
assert s == 4.5
K = reshape(iota(6, -1, 1, i64), [2, 3])
Same = (A == K) & (I == K) & (F * 2 == K) & (D * 4 == K) & (H * 2 == K) & (B * 2 == K) & (P == (K > 1))
Count = sum(cast(Same, i64), [0, 1])
output Count
run sim
store Count count.npy
input count i64=0; load count count.npy
assert count == 6

import scheduled.py
history
# expect: input X f32[M=6, N=32]
# expect: output Z
# expect: split Z 1 8
# expect: propagate Z
# expect: memory S shared
# expect: inline_at S 2
# expect: circular_buffer S 2
# expect: parallelize Z 0 BIDx
# expect: parallelize Z 2 TIDx
# expect: parallelize_like Z
run sim

# Its whole schedule is in comments, and runs only when mended.
import segmented.py
history
# expect: output Y
# expect: segment T
# expect: memory S shared
# expect: swizzle S 0 1
# expect: parallelize A 1 TIDx
# expect: parallelize Y 1 unroll
set strict off
run sim
# expect: ran fsh's 2 kernels
reset

import scheduled.cpp
history
# expect: input X f32[M=6, N=32]
# expect: output Z
# expect: split Z 1 8
# expect: propagate Z
# expect: memory S shared
# expect: inline_at S 2
# expect: circular_buffer S 2
# expect: parallelize Z 0 BIDx
# expect: parallelize Z 2 TIDx
# expect: parallelize_like Z
run sim

# Its whole schedule is in comments, and runs only when mended.
import segmented.cpp
history
# expect: output Y
# expect: segment T
# expect: memory S shared
# expect: swizzle S 0 1
# expect: parallelize A 1 TIDx
# expect: parallelize Y 1 unroll
set strict off
run sim
# expect: ran fsh's 2 kernels
reset
