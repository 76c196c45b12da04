# An import has the shapes, dtypes and values that PyTorch gives.
import literals.py
run sim
print T0[0, 0]
# expect: T0[0, 0] = nan
print T0[1, 0]
# expect: T0[1, 0] = inf
print T0[1, 1]
# expect: T0[1, 1] = 2
import broadcast_sum.py
assert extent(T0[0]) == 4 and extent(T0[1]) == 6

# Writes count, through any view, up to the run.
import writes.py test_written
history
# expect: values=[0.0, nan, 3.0, 3.0]
import writes.py test_poisoned
history
# expect: values=[inf, _, _, _]
import writes.py test_moved
history
# expect: f32[i0=3, i1=5] values=uniform(1.0, 3.0)
import writes.py test_large
history
# expect: offset=1 values=iota(1, [1, 1024])

expect_error "`flip` is not followed" import writes.py test_unknown_call
expect_error "`add` is not followed" import writes.py test_unknown_keyword
expect_error "`cumsum_` is not followed" import writes.py test_unknown_write
