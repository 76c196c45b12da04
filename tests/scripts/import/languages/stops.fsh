# A refused step stops the import, and leaves the fusion that was here.
input Kept f32[3]
expect_error "`inline_at tv1 3` is refused, which may be the bug: cannot inline tv1 at 3" import import_goes_on.cpp
assert extent(Kept[0]) == 3

# `partial` loads what comes before it, and nothing after.
import import_goes_on.cpp partial
# expect: imported part of the C++ test as 8 statements
# expect: import_goes_on.cpp:13: stopped here
history
# expect: parallelize tv1 2 vectorize
# never: merge tv2
import stops.cpp Branch partial
assert extent(out0[0]) == 24
expect_error "only `partial` may follow" import stops.cpp Branch wholly

expect_error "the parallel type deviceIdx.x is not supported" import dump_tma.txt

# What cannot be followed stops the import if it may touch the fusion, or a value that reaches it.
expect_error "`applyTiling` is not supported" import stops.cpp Helper
expect_error "`scheduleEverything` is not supported" import stops.cpp CurrentFusion
expect_error "`pick` is not followed" import stops.cpp OutParameter
expect_error "`pick` is not followed" import stops.cpp Pointer
expect_error "`later` is not followed" import stops.cpp Callback
expect_error "whether it runs is unknown: `mystery` is not followed" import stops.cpp Branch
expect_error "`FLAG` is not defined" import stops.cpp BranchValue
expect_error "whether it runs is unknown" import stops.cpp EarlyReturn
expect_error "`mystery` is not followed" import stops.cpp SecondTrip
expect_error "`mystery` is not followed" import stops.cpp Switch
expect_error "`mystery` is not followed" import stops.cpp SomeItem
expect_error "`mystery` is not followed" import stops.cpp SomeReference
expect_error "`shuffle` is not followed" import stops.cpp Algorithm
expect_error "`getTvOutput` is not followed" import stops.cpp UnknownTensor
expect_error "cannot be read" import stops.cpp Macro
expect_error "the condition of an `#if`" import stops.cpp Preprocessor
expect_error "cannot be read" import stops.cpp Unread
expect_error "`merge` is not supported with these arguments" import stops.cpp ExtraArgument
expect_error "prefetch distance" import stops.cpp Prefetch
expect_error "the parallel type Stream is not supported" import stops.cpp Stream
expect_error "nvFuser schedules here by itself" import stops.cpp AfterAuto
expect_error "`retile` is not supported" import stops.cpp AfterRun
expect_error "an error is expected" import stops.cpp Throws
expect_error "an unsigned integer wraps round" import stops.cpp Unsigned
expect_error "it is moved from" import stops.cpp Moved
expect_error "`go` is not supported" import stops.cpp Holder
expect_error "`pick` is not followed" import stops.cpp InAssertion

expect_error "`tile` is not supported" import stops.py test_helper
expect_error "`shuffle` is not followed" import stops.py test_argument
expect_error "`append` is not followed" import stops.py test_alias
expect_error "whether it runs is unknown" import stops.py test_branch
expect_error "`mystery` is not followed" import stops.py test_loop
expect_error "whether it runs is unknown" import stops.py test_maybe_break
expect_error "`config` is not defined" import stops.py test_pattern
expect_error "`split` is not supported with these arguments" import stops.py test_keyword
expect_error "unknown since" import stops.py test_builtin_keyword
expect_error "`options` is not defined" import stops.py test_spread
expect_error "exceptions are not followed" import stops.py test_exception
expect_error "a generator is not followed" import stops.py test_generator
expect_error "cannot be read" import stops.py test_unread
expect_error "changed under its iterator" import stops.py test_iterator
expect_error "`map` runs its function later" import stops.py test_map
expect_error "`__bool__` is not followed" import stops.py test_special_method
