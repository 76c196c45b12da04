# A refusal names the cause, the statement behind it and the mends, and `mend` adds those.
input X f32[32, 32]
T = set(X)
Y = transpose(T, 0, 1)
output Y
parallelize T 1 TIDx
parallelize Y 1 TIDx
expect_error "Y reads elements of T that other threads computed" run sim
# expect: T binds TIDx to T[1], and Y binds it to Y[1]
# expect: the statement behind it is line 7: parallelize Y 1 TIDx
# expect: `mend` would add:
# expect: memory T shared
expect_error "memory T shared" code
expect_error "memory T shared" lower exchange
expect_error "memory T shared" debug
# It can still be inspected, and is as it was written.
loops
dims
# expect: block (32, 1, 1)
show T
# expect: T_l_float
mend
# expect: # Y reads elements of T
# expect: memory T shared
show T
# expect: T_s_float
run sim
mend
# expect: nothing to mend
undo
expect_error "memory T shared" lower
redo
save mended.fsh
export mended.py
reset
source mended.fsh
assert allocated(T) == 32 * 32
reset
import mended.py
assert smem_bytes() == 4096

# Values that cross blocks need global memory.
reset
input X f32[8, 8]
P = exp(X)
Y = -P
output Y
parallelize P 0 BIDx; parallelize P 1 TIDx; parallelize Y 1 BIDx
expect_error "other blocks computed" lower
mend
# expect: memory P global
run sim

# The cause is traced back to the inlining that did not happen.
reset
input X f32[6, 8]
input B f32[6]
Wide = broadcast(-B, [false, true])
Y = X + Wide
output Y
merge Y 0; split Y 0 16; propagate Y
parallelize Y 1 TIDx; parallelize_like Y
expect_error "is not inlined, because no statement inlines it" lower
inline_most
run sim

# No one loop can serve both widths, so less is inlined.
reset
input V f32[5]
input A f32[5, 3]
input B f32[5, 4]
C = set(V)
Ca = broadcast(C, [false, true]); Ya = Ca + A
Cb = broadcast(C, [false, true]); Yb = Cb + B
output Ya Yb
merge Ca 0; merge Ya 0; merge Cb 0; merge Yb 0
inline_at C 1; inline_at Ca 1; inline_at Cb 1
checkpoint tangled
expect_error "uninline C 0" lower
# expect: : inline_at Cb 1
mend
assert inlined(C) == 0 and not mapped(loop, Ya[0], Yb[0])
why inline C
# expect: its inlining was taken back
run sim
undo
assert inlined(C) == 1

# Loops that no longer are one keep their parallel type, and the refusal foresees what follows.
parallelize Ya 0 TIDx
expect_error "parallelize Yb 0 TIDx" lower
# expect: memory Cb shared
mend
dims
# expect: block (20, 1, 1)
run sim

# Propagating a reduction's loops leaves a reshape's on its root side, and the allocation with them.
reset
input X f32[5, 64]
Total = sum(X, [0])
Y = reshape(Total, [4, 16])
output Y
propagate Total
set_allocation Y loop
expect_error ": set_allocation Y loop" lower
mend
# expect: set_allocation Y logical
run sim

# The statement to blame may be about another tensor than the one that suffers.
reset
input A f32[M=100, K=70]
input B f32[K, N=90]
C = A @ B
output C
As = cache_after(A); Bs = cache_after(B); Acc = cache_before(C)
memory As shared; memory Bs shared
split Acc 0 32; split Acc 2 16; split Acc 4 32
reorder Acc 4:1 2:2 1:3 5:4 3:5
propagate Acc
parallelize Acc 0 BIDy; parallelize Acc 1 BIDx; parallelize Acc 3 TIDy; parallelize Acc 4 TIDx
parallelize_like Acc
inline_most
parallelize As 3 TIDx
expect_error "through a loop that it shares with As[3]" run sim
# expect: : parallelize As 3 TIDx
mend
# expect: parallelize As 3 serial
lower

# Of two types on one loop, the first stays.
reset
input X f32[4, 8]
A = exp(X); Y = -A
output Y
parallelize Y 0 BIDx; parallelize A 0 TIDx; inline_most
expect_error "one loop has two parallel types" dims
mend
# expect: parallelize A 0 serial
dims
# expect: grid (4, 1, 1), block (1, 1, 1)
run sim

# Siblings take the loops of the one that was scheduled last.
reset
input X f32[4, 8]
A = exp(X)
Mean, Squares, Count = welford(A, [1])
output Mean Squares
inline_at A 1
split Squares 1 4
expect_error "Squares and Mean come from one Welford op" lower
# expect: : split Squares 1 4
mend
# expect: propagate Squares only=[Mean, Squares, Count]
assert extent(Mean[2]) == 4
run sim

reset
input X f32[4, 8]
A = set(X); Y = exp(A)
output Y
memory A shared; swizzle A 0 1; inline_at A 1
expect_error "A is swizzled along iS2{4}, which its buffer does not have" lower
# expect: : swizzle A 0 1
mend
# expect: swizzle A off
run sim
expect_error "too few words" swizzle A 0

# A fault that has no mend fails `mend` too, which then adds nothing.
reset
input X f32[4, 8]
A = set(X); B = exp(A); Y = -B
output Y
parallelize B 1 TIDx
set alias B=X
expect_error "knows no cure for what is left" mend
show B
# expect: B_l_float
