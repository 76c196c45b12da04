input T0 f32[N=64]
T1 = exp(T0)
T2 = -T1
output T2
checkpoint plain
split T2 0 8; split T1 0 8
checkpoint tiled

# The same schedule, made in another order, has other axis numbers.
restore plain
split T1 0 8; split T2 0 8
diff tiled
# expect: nothing differs from tiled

inline_at T1 1
diff tiled
# expect: T1: inlining
# expect: loop  T1.logical[0] and T2.logical[0] are now mapped
# expect: T1  local f32[64] -> local f32[8]
# expect: kernel lines that differ
checkpoint inlined

restore tiled
T3 = cache_after(T0)
memory T3 shared
bind N=128
diff inlined all
# expect: 512 bytes of shared memory
# expect: N=64 -> 128
# expect: T3: new
# expect: T3  none -> shared f32[128]

restore tiled
diff inlined
# expect: are no longer mapped
set strict on
parallelize T1 1 TIDx
diff tiled
# expect: now:  does not lower
expect_error "unknown checkpoint" diff tield

# A longer parameter moves the others' comments, which changes nothing.
reset
input X f32[N=4]
Y = -X
output Y
checkpoint short
a_longer_name = X + 1
output a_longer_name
diff short all
# expect: +     float *__restrict__ a_longer_name
# never: -     const float *__restrict__ X
