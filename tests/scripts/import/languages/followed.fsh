# C++: captures, references, scopes, copies, `swap` and `switch`.
import cpp_lambda.cpp
# expect: outputs tv1_v2
import cpp_ref.cpp
# expect: outputs r
import cpp_refarg.cpp
# expect: outputs t
import cpp_shadow.cpp
history
# expect: tv1 = exp(tv0)
assert mapped(exact, out0[0], tv1[0]) and mapped(loop, out0[0], tv1[0])
import cpp_swap.cpp
assert extent(out0[0]) == 6
import cpp_veccopy.cpp
history
# expect: sum(tv0, [0])
import cpp_switch.cpp
# expect: as 4 statements
history
# expect: tv1_v2 = abs(tv1)
# expect: output tv1_v2

# A fixture's SetUp, a copy of a Fusion, a test of an expression's kind, and `std::transform`.
import fixture_setup.cpp
assert extent(y[2]) == 10
import fusion_copy.cpp
# expect: as 5 statements
# expect: this is the copy of the fusion from line 10
# expect: a second fusion
assert extent(y[1]) == 5 and extent(y[2]) == 4
import step_under_expr_test.cpp
assert extent(s[2]) == 5
import vector_filled_by_algorithm.cpp
show y
# expect: f32[7]

# Python: `del`, `match` and `nonlocal`.
import py_del.py
history
# expect: sum(T0, [1])
import py_match.py
# expect: as 4 statements
history
# expect: T1_v2 = neg(T1)
import py_nonlocal.py
# expect: outputs T1_v2

# One process's lines of a log.
import py_two_ranks_interleaved.py
# expect: as 23 statements
# expect: read the lines of `rank0`

# The GPU is that of `set arch`, which stays.
import py_unknown_if.py
history
# expect: cast(T1, bf16)
set arch sm_75
import py_unknown_if.py
# expect: as 3 statements
# expect: told that it is sm_75
history
# expect: set arch sm_75

import idioms.cpp Overloaded
assert extent(y[2]) == 4
import idioms.cpp Planned
assert extent(x[0]) == 6 and extent(y[2]) == 5
import idioms.cpp Other.Planned
assert extent(x[0]) == 3
import idioms.cpp 2D
assert extent(x[0]) == 10 and extent(x[1]) == 264
import idioms.cpp 7
assert extent(x[0]) == 7
import idioms.cpp LiveDomain
assert extent(y[1]) == 3
import idioms.cpp ChangedAfterRun
assert extent(y[1]) == 4
import idioms.cpp Harmless
assert extent(y[1]) == 4

# Code before `addOutput` is no log's prefix. An optional 0 is true, and an array is not copied.
import one_line.cpp
assert extent(y[1]) == 3

# Sizes from a seeded `rand`, whose first draw from seed 1 is 1804289383, and from nvFuser's headers.
import idioms.cpp Seeded
assert extent(x[0]) == 33 and extent(x[1]) == 83 and extent(x[2]) == 6
assert extent(x[3]) == 128 and extent(x[4]) == 40
expect_error "the number of draws, is not known" import idioms.cpp Unseeded

# A run that is meant to work gives the sizes, before one that is meant to fail or a list of options.
import idioms.cpp RunThatWorks
assert extent(x[0]) == 5 and extent(x[1]) == 3

# A vector among the arguments stands for its items. If it is unknown, no size is made up.
import idioms.cpp Chunks
history
# expect: input y f32[i2=3, i3=5]
# expect: offset=5
expect_error "`tensor_split` is not followed" import idioms.cpp UnknownParts
