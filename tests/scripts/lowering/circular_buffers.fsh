input X f32[N=300]
Y = exp(X)
output Y
Tile = cache_after(X)
memory Tile shared
split Y 0 32; propagate Y
parallelize Tile 1 TIDx
circular_buffer Tile 3
expect_error "is not inlined, so there is no loop to prefetch along" lower

inline_at Tile 1
assert allocated(Tile) == 3 * 32
code
# expect: cp.async
# expect: async_wait<1>();
why sync
# expect: publishes one stage and frees the last
# Fewer trips than stages, too.
sweep N=0..130
set pass.syncs off
expect_error "race" run sim
set pass.syncs on

set arch sm_75
sweep N=0..130
circular_buffer Tile 2
assert allocated(Tile) == 2 * 32
sweep N=0..130

# What is computed in the same trip cannot be loaded ahead.
reset
input X f32[4, 8]
A = exp(X); B = set(A); Y = -B
output Y
inline_all_at Y 1
circular_buffer B 2
expect_error "it reads A, which is computed inside the loop of B[0]" run sim
# expect: : circular_buffer B 2
mend
# expect: circular_buffer B off
assert allocated(B) == 8
run sim
undo
uninline A
assert allocated(B) == 2 * 8
run sim

# Nor can there be stages in global memory, or without a second trip.
memory B global
expect_error "global memory, which has no stages" lower
memory B local; parallelize Y 0 BIDx
expect_error "no loop left of its position has a second trip" lower
