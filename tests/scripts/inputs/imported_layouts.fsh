# An import has the strides, offset and contiguity of the paste.
import overlap.py
history
# expect: input T0 f32[i0=4, i1=6] strides=[1, 1] contiguity=[false, true]
run sim
import overlapping_rows.cpp
history
# expect: input x f32[i0=5, i1=8] strides=[6, 1] contiguity=[false, true]
run sim
import transposed.cpp
history
# expect: input tv0 f32[i0=4, i1=6] strides=[1, 4] contiguity=false stride_order=[1, 0]
run sim
import late_allocation.cpp
history
# expect: input x f32[i0=6, i1=10] strides=[1, 8] contiguity=[false, true]
auto
run sim
import offset.py
history
# expect: input T0 f32[i0=1024] offset=1
auto
run sim
import strided_offset.py
history
# expect: input T0 f32[i0=4, i1=6] offset=1
import noncontig.py
index T1
# expect: T0_stride0
import symtensor.cpp
expect_error "declared not contiguous" run sim

import declarations.cpp Contiguity
history
# expect: input x f32[i0=3, i1=4, i2=5] strides=[30, i2, 1] contiguity=[false, true, true] offset=5
bind i2=6
run sim
import declarations.cpp Options
history
# expect: input x f16[i0=2, i1=3, i2=4, i3=5] stride_order=[3, 0, 2, 1]
# expect: input s f32[] cpu values=2.5
# expect: input n f32[4, 6] contiguity=[none, true] values=randint(-2, 3)
expect_error "declared as f32 of rank 1, and the paste runs it with f16" import declarations.cpp OtherDtype
expect_error "declared with size 4, and the paste runs it with size 5" import declarations.cpp OtherSize

# Each survives an export, in both languages.
import cpu_scalar.py
export out.py
import out.py
history
# expect: input T0 f32[i0=4, i1=8] contiguity=false
# expect: input S f32[] cpu values=2.0
reset
input A f32[M=4, N=6] strides=[2, 1] offset=3 values=iota(1, [2, 1])
input B f16[M, N] contiguity=false stride_order=[0, 1] values=uniform(0.5, 1)
input C i64[2, 2] strides=[1, 3] values=[1, 2, 3, 4]
input D f32[3, 3] values=eye
input S f64[] cpu
Y = A * B * S
Z = C + 1
W = D + 1
output Y Z W
export all.py
export all.cpp
import all.py
history
# expect: input A f32[M=4, N=6] strides=[2, 1] contiguity=[false, true] offset=3 values=[1.0, 2.0, 3.0
# expect: input B f16[M, N] contiguity=false stride_order=[0, 1] values=uniform(0.5, 1.0)
# expect: input C i64[2, 2] strides=[1, 3] contiguity=[false, true] values=[1, 2, 3, 4]
# expect: input D f32[3, 3] values=eye
# expect: input S f64[] cpu
import all.cpp
run sim
print A[1, 1]
# expect: A[1, 1] = 4
print C[1, 0]
# expect: C[1, 0] = 3
print D[2, 2]
# expect: D[2, 2] = 1
history
# expect: strides=[2, 1] contiguity=[false, true] offset=3
# expect: contiguity=false stride_order=[0, 1] values=uniform(0.5, 1.0)
# expect: input S f64[] cpu

import gaps.txt
history
# expect: input T0 f32[i0=7, i1=11] contiguity=[false, true] stride_order=[0, 1]
