# Under `set strict off` the mends enter the journal, as a step of their own.
input X f32[32, 32]
T = set(X)
Y = transpose(T, 0, 1)
output Y
parallelize T 1 TIDx
parallelize Y 1 TIDx
set strict off
show T
# expect: T_l_float
run sim
# expect: matches the reference
# expect: note: fsh added `memory T shared` to the schedule, because Y reads elements of T
history
# expect: memory T shared
facts
# expect: "name":"T","dtype":"f32","memory":"shared"
undo
# expect: mend
show T
# expect: T_l_float

# Any command that needs the kernel mends, and answers about the mended one only.
assert allocated(T) == 32 * 32
undo
facts
# expect: "name":"T","dtype":"f32","memory":"shared"
undo
render loops loops.dot
undo
report review.html
# never: the report has no kernel
undo
debug
step
quit
undo

# A run that fails is about the mended kernel, so the mends stay.
set pass.syncs off
expect_error "race" run sim
show T
# expect: T_s_float
set pass.syncs on
set strict on
run sim

# A sweep mends each size for itself, says so, and leaves the schedule alone.
reset
input X f32[N=8, N]
T = set(X)
Y = transpose(T, 0, 1)
output Y
parallelize T 1 TIDx; parallelize Y 1 TIDx
expect_error "memory T shared" sweep N=2..4 run sim
set strict off
sweep N=2..4 run sim
# expect: 3 sizes ran only after mending
# expect: N=2, needed `memory T shared`
show T
# expect: T_l_float
