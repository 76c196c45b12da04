# A repro inside a log: prefixes, prose, a traceback, constants, a loop and default arguments.
import logged.py
history
# expect: input x f16[i0=6, i1=20] stride_order=[0, 1]
# expect: input rows i64[i2=3]
# expect: x_v3 = mul(x_v2, -0.5)
# expect: picked = index_select(x_v3, rows, 0)
# expect: trunc_div(rows, 2)

import scheduled.py
history
# expect: staged = cache_after(t0)
# expect: memory staged shared
# expect: partial = rfactor(t1, [1])
# expect: parallelize partial 2 TIDx
assert inlined(staged) == 3

# Every problem is named at once, and the fusion stays as it was.
expect_error "`ops.topk` is not supported" import unsupported.py
expect_error "unsupported.py:5:17: error: `ops.argsort` is not supported" import unsupported.py
expect_error "unsupported.py:6:17: error: the dtype ComplexFloat" import unsupported.py
expect_error "unsupported.py:7:17: error: `sum` is not supported with these" import unsupported.py
expect_error "unsupported.py:8:17: error: `T99` is not defined" import unsupported.py
expect_error "unsupported.py:9:5: error: this line cannot be read" import unsupported.py
assert inlined(staged) == 3
expect_error "without end" import endless.py
expect_error "found no fusion" import python.fsh

# A comment may schedule, but nothing else.
expect_error "may only be a scheduling step" import comments.py
import comments.py partial
assert extent(T1[0]) == 2
expect_error "stolen.fsh" source stolen.fsh
