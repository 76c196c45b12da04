# Dumps keep their tensor names, axis numbers, domains and positions.
import dump_shared_layout.txt
assert mapped(loop, iS5, iS3)
assert not mapped(loop, iS10, iS6)
assert mapped(exact, T2.alloc[3], iS5)
show T2
# expect: T2_s_float[iS5{6}, iS10{8}, ithreadIdx.y12{1}, ithreadIdx.x13{2}] ca_pos( 1 )
import dump_cat.txt
assert mapped(exact, T4.logical[0], iS15)
assert inlined(T11) == 4
import dump_welford.txt
show T8
# expect: T8_l_float[iS56{3}, rS61{2}rf, iS62{3}rf, rS60{100}rf] ca_pos( 1 )
import dump_reshape.txt
assert mapped(exact, iS16, iS12)

# The spellings of 2022, behind a log's prefix.
import old_dump.txt
history
# expect: input T0 f16[i1=
# expect: T2 = mul(T1, d4)
# expect: split T3 1 128
# expect: T4 = rfactor(T3, [1])
# expect: pad_to_warp T4 2
assert mapped(loop, iS40, iS7)

# Without transforms, the extents tell the splits and merges.
import math_dumps.txt
history
# expect: merge T1 0
# expect: split T1 0 32
# expect: split T1 0 1
assert mapped(loop, iS21, iS11)
import math_dumps.txt 2
assert mapped(exact, T0[1], T1[0])
assert extent(iS7) * extent(iS8) == extent(iS1)
expect_error "the arguments of `scan` cannot be read" import math_dumps.txt 3
expect_error "`argsort` is not supported" import math_dumps.txt 3
expect_error "numbered 1 to 3" import math_dumps.txt 4

# An empty body is no dump. An undecided reshape tells the size, and `abs` keeps a half.
import partial_dumps.txt
assert extent(T0[0]) * extent(T0[1]) == 30
show T1
# expect: T1_l___half[iS2{i0}, iS3{i1}]
expect_error "`topk` is not supported" import partial_dumps.txt 2
expect_error "scheduled loops but not their transforms" import partial_dumps.txt 3

import transforms_only.txt
show T4
# expect: T4_s_float[iS20{5}, ithreadIdx.x21{4}, rS11{3}]

# `auto` replaces a dump's schedule, numbers and all.
import dump_welford.txt
auto
run sim
import dump_reshape.txt
auto
run sim

# A second input takes up the symbol of one that was refused, and a reshape then fixes its size.
reset
expect_error "overflows 64 bits" import size_of_a_refused_input.txt

# A reshape refuses the first guess at a size, and the search goes on.
reset
import refused_guess.txt partial
# expect: i0=3, i2=
