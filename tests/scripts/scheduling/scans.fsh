# A scan is one operation, whose axis can be cut into chunks, threads and items.
input X f32[M=3, N=300]
E = sin(X)
S = cumsum(E, 1, 0.5)
Y = S * 2
output Y
checkpoint defined
run sim

# Whole warps, with a carry from chunk to chunk and a ragged end.
split S 1 2; split S 1 64; propagate S
parallelize S 0 BIDx; parallelize S 2 TIDx; parallelize_like S
checkpoint chunked
parallelize S 3 group
inline_most
assert inlined(S) == 3 and allocated(S) == 2
run sim
# expect: ran 3 blocks of 64 threads
bind N=1
run sim

restore chunked
inline_most
expect_error "threads are scanned only after that loop" lower
mend
# expect: uninline S 3
run sim

# Any number of threads, in either order, and several lines in a block.
restore defined
bind N=37
parallelize S 0 TIDy; parallelize S 1 TIDx; parallelize_like S
run sim
restore defined
split S 1 20; parallelize S 1 TIDx; parallelize S 2 TIDy; propagate S; parallelize_like S
run sim
restore defined
split S 1 32; parallelize S 1 TIDy; parallelize S 2 TIDx; propagate S; parallelize_like S
run sim

# Lines inside the chunk loop each have a carry.
restore defined
split S 1 32; reorder S 0:2; parallelize S 1 TIDx; propagate S; parallelize_like S
inline_most
run sim

restore defined
parallelize S 1 BIDx
expect_error "a scan stays in one block" lower
restore defined
split S 1 4; split S 1 5; parallelize S 1 TIDy; parallelize S 3 TIDx
expect_error "must be adjacent" lower
restore defined
split S 1 4; reorder S 1:2
expect_error "do not walk" lower
restore defined
merge Y 0; propagate Y; inline_most
expect_error "do not walk" lower
mend
# expect: set_loop S logical
run sim

# `auto` keeps the element-wise work around a scan in its kernel, and a reduction out of it.
restore defined
auto
# expect: The scan scheduler
run sim
# expect: ran 3 blocks of 128 threads
reset
input X f16[40, 200]
C = cummax(X, 0)
T = sum(cumsum(X, 1), [1])
output C T
auto
run sim

# The work is linear: this is 2^39 additions if each element sums its own prefix.
reset
input X i32[1048576]
S = cumsum(X, 0)
output S
auto
run sim
