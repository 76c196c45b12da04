# A log's segments are one fusion, with the sizes, strides, scalars and aliases of its launches.
import log_three_segments.txt
# expect: imported the log as
# expect: inputs T0 d3 T1; outputs T4 T5
# expect: g1: nvfuser_reduction_f0_c1_r0_g1; axis numbers plus 1000; makes T3 T7
# expect: g0: nvfuser_pointwise_f0_c1_r0_g0; makes T5
# expect: g2: ATen's, so fsh schedules and computes it; makes T4
history
# expect: input T0 f32[i0=5, i1=6] strides=[8, 1] contiguity=[false, true] offset=2
# expect: input d3 f64=0.25
# expect: T6_g1 = set(T0)
# expect: T6_g0 = add(T3, T1)
# expect: permute(T7, [1, 0])
# expect: output T5 alias=T1
# expect: segment T3 T7
# expect: split T6_g0 0 3
# expect: kernel grid=[5, 1, 1] block=[1, 1, 1] arguments=[T0[5, 6, strides=[8, 1]], d3, T3[5], T7[5, 6]]
# expect: kernel grid=[2, 1, 1] block=[3, 1, 1] index=i64
# expect: set lowering nvfuser
# never: waitForPriorGrid
show T6_g1 T6_g0
# expect: T6_g1_l_float[iblockIdx.x1010{i0}, iS1011{i1}] ca_pos( 2 )
# expect: T6_g0_l_float[iblockIdx.x12{ceilDiv(i0, 3)}, ithreadIdx.x13{3}] ca_pos( 2 )
assert mapped(loop, iS1011, iS1004)
assert mapped(loop, iS13, iS15)
assert allocated(T6_g1) == 1
expect_error "it is T6_g1 or T6_g0" show T6
run sim
set lowering fsh
run sim
# expect: matches the reference

# An error's tensors are found by their numbers, and the log stays.
import error_of_three_segments.txt
# expect: T6 is T6_g1[iblockIdx.x1010{i0}, iS1011{i1}]
# expect: T2 is T2[iblockIdx.x1003{i0}, iS1004{i1}]
assert extent(T5[1]) == 3

# One dump of a log loads by itself.
import log_three_segments.txt 6
assert mapped(loop, iS13, iS15)
expect_error "numbered fusion1 to fusion1" import log_three_segments.txt fusion2

# Only the kernel tells what a pad fills in, and that a view is not its work.
import log_pad_and_view.txt
# expect: g1: ATen's, so fsh schedules and computes it; makes T1
history
# expect: T3 = pad(T2, [2, 0], -1.5)
# expect: repeat_transform T2 T3.logical[0] 0
assert mapped(loop, iS6, iS5)
run sim
set lowering fsh
run sim

# Axes that a tensor loops over and lacks are its consumer's.
import dump_borrowed.txt
assert mapped(exact, iS10, iS6)
assert mapped(exact, iS12, iS6)
assert allocated(T2) == 1
run sim

import dump_attention.txt
history
# expect: T3, T4, T5, T6 = sdpfa_fwd(T0, T1, T1, is_causal=true, scale=0.5)
show T8
# expect: T8_g_float[iS22{3}, iS23{2}]

# What fsh would not schedule loads as it is, and lowering refuses it.
import dump_illegal_inlining.txt
# expect: forced an inlining that may be the bug
assert inlined(T1) == 2
expect_error "T1" run sim

reset
import tensors_in_error_message.txt
assert inlined(T9) == 2
assert extent(iS29) == 64
alloc T9
# expect: iS31

import sketch_notation.txt
history
# expect: input T0 f32[I0=
# expect: T1 = broadcast(T0, [true, false])
# expect: output T2

import sketch_with_axes.txt
# expect: skipped line 1
assert mapped(exact, t0[0], t1[0])
history
# expect: t3 = sum(t2, [1])
# expect: t4 = broadcast(t3, [false, true])
run sim

import generated_kernel.cu
# expect: the log lacks fusion_ir, launch_param and kernel_args
kernel grid=[1] block=[48] arguments=[[48], [48]]
expect_error "race" run sim
