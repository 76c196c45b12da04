input X f32[6, 64]
Y = -X
output Y
C = cache_after(X)
copy_kind C cp_async global
show C
# expect: C = set(X) by cp_async, cache global
expect_error "copies from global to local" lower
memory C shared
split C 1 4
parallelize C 1 TIDx
parallelize C 2 vectorize
parallelize Y 1 TIDx
inline_at C 1
code
# expect: copy_async<16>
# expect: async_commit()
# expect: async_wait<0>()
# expect: __syncthreads
run sim
set arch sm_75
expect_error "which sm_75 lacks" lower
set arch sm_90

export async.py
import async.py
export async.cpp
import async.cpp
history
# expect: copy_kind C cp_async global

copy_kind C tma
expect_error "C is a copy of the kind tma, which fsh cannot lower" run sim
copy_kind C st_matrix
export matrix.py
# expect: cannot say `copy_kind C st_matrix`
expect_error "takes no cache hint" copy_kind C tma global
expect_error "cannot be streaming" copy_kind C cp_async streaming
expect_error "Y is not a copy" copy_kind Y cp_async

import cpasync.cpp
history
# expect: copy_kind tv2 cp_async
import staged.cpp
code
# expect: copy_async<4>
run sim

# Two bytes are too few, and a copy that is no cache has its kind set afterwards.
reset
input X f16[64]
C = set(X)
Y = -C
output Y
memory C shared
copy_kind C cp_async
expect_error "moves 4, 8 or 16 bytes" lower
export set.cpp
import set.cpp
show C
# expect: by cp_async

import copies.txt
history
# expect: T1 = segment_set(T0)
# expect: copy_kind T2 tma
# expect: copy_kind T3 set all_levels
# expect: T4 = cumsum(T3, 1, 0.0)
# expect: T5 = nanmax(fmax(T4, 1.0), [1])
# expect: T6 = minimum(maximum(T7, 2.0), 1.0)
# expect: T6 = cast(T6_3, f16)
