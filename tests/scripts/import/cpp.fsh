# C++ tests: sizes come from the run, whatever the order of the inputs, and skipped lines are named.
import tests.cpp
# expect: skipped lines 22, 28-29
history
# expect: input tv0 f32[i0=8]
# expect: input tv1 f16[i1=8, i2=5]
# expect: split tv3 0 4
# expect: reorder tv3 0:1 1:0
# expect: propagate tv3
# expect: parallelize tv5 0 TIDx

assert mapped(loop, tv2[0], tv4[0])

# Sizes that are not given follow from the operations.
import tests.cpp Layout
assert extent(tv0[1]) == 12
assert extent(tv3.logical[1]) == 11
assert extent(tv2.alloc[0]) == 3
assert extent(tv2.alloc[1]) == 6
assert extent(tv3[1]) == 128

expect_error "`argsort` is not supported" import tests.cpp Unsupported
expect_error "`topk` is not supported" import tests.cpp Unsupported
expect_error "no function or test `Missing`" import tests.cpp Missing
