# Repros of three vintages load with their sizes, strides and aliases, and run.
import batch_norm_channels_last.py
# expect: inputs T0 T1 T2 T3 T4 S5 S6; outputs T32 T7 T13 T26 T31
history
# expect: input T0 f32[i0=4, i1=12, i2=6, i3=7] stride_order=[3, 0, 2, 1]
# expect: input S5 f64=0.1
# expect: output T26 alias=T3
import norm_tail_2022.py
assert extent(T18[3]) == 20
import pad_interleave_sum.py
history
# expect: input T2 bf16[1, 5, 90, 2] strides=[2700, 540, 6, 1]
import iota_causal_mask.py
assert extent(tv14[1]) == 41
import rotate_cat_empty.py
assert extent(turned[3]) == 24

# What was imported is saved as plain statements, and one undo takes it back.
save plain.fsh
undo
assert extent(tv14[1]) == 41
reset
source plain.fsh
assert extent(turned[3]) == 24
