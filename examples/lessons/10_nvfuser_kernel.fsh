# Lesson 10: from nvFuser's log to the cause of a wrong kernel.

# The log has a fusion that scales each row, nvFuser's schedule for it, and its CUDA.
import row_scale.log
code

# `run` simulates that CUDA. It names the thread, the element, the line and the cause.
expect_error "live buffer overwritten" run
# expect: reads T2[1, 0]
# expect: they part at a buffer's reuse
# expect: inline_at T2 1

# The debugger speaks of T2's and T4's elements, although the two share four registers.
debug
watch T4[0, 1]
continue
where
# expect: wrote T4[0, 1]
quit

# A wrong output leads back to the same place.
origin T5[1, 2]
# expect: but its place held T4[0, 1]

# The schedule is sound: fsh's own kernel for it gives T4 registers of its own, and is right.
set lowering fsh
alloc T4
run sim
# expect: matches the reference
