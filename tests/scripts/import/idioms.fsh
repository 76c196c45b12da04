# Lists are followed through their methods, and of `#if 0` and `#if 1` only one branch is read.
import lists.cpp
history
# expect: input tv0 f32[2, 3, 4, 7, 19]
# expect: permute(tv0, [4, 3, 2, 1, 0])
# expect: trunc_div(tv1, 7)
# expect: split tv2 0 8
# expect: split tv1 0 2
# never: split tv2 0 5
# never: split tv2 0 6
# never: split tv1 0 3
expect_error "unknown since line 35: `next_permutation` is not followed" import lists.cpp Changed

expect_error "tv1 is computed" import lists.cpp Computed

# A test's first parameters are taken.
import lists.cpp Chosen
history
# expect: input tv0 f64[5, 4]
import harness.py
history
# expect: input x f16[i0=5, i1=3, i2=2]
# expect: permute(x, [0, 2, 1])
# expect: permute(x, [1, 2, 0])
# expect: y_v6 = permute(x, [2, 1, 0])

# A repro that is cut off stops there, and a late need of a size reaches an early use.
expect_error "cannot be read" import cut_off.py
import cut_off.py partial
assert extent(T0[0]) == 20 and extent(T1[1]) == 3 and extent(T2[0]) == 600

# Inputs that are views, and the least integer.
import views.py
# expect: fsh draws its own random numbers
history
# expect: f32[i0=4, i1=7] strides=[40, 1]
# expect: f32[i2=3, i3=160]
# expect: i64[i4=5, i5=5]
# expect: eq(c, ~9223372036854775807)
