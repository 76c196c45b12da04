# Every argument counts, or the import stops.
import arguments.cpp Start
assert extent(floor[1]) == 2
run sim
# expect: total i32[]
# expect: raw i64[4]
# expect: cooked i32[4]
# expect: average f64[]
print floor
# expect: floor = 7
print total
# expect: total = 16
print running
# expect: 100  101  103  106
print down
# expect: 5    6    7

import arguments.cpp Seeded
run sim
print same
# expect: true  true
print other
# expect: false  false

import arguments.cpp Statistics
history
# expect: alias=centre
# expect: alias=spread

import arguments.py old_attention
history
# expect: sdpfa_fwd(q, q, q, is_causal=true, scale=0.5)

expect_error "a reduction by `BitwiseXor` is not supported" import arguments.cpp Xor
expect_error "`dropout_p` that is not the constant 0" import arguments.py dropout
expect_error "`manual_normalization` with a bound outside" import arguments.py unclamped
expect_error "do not follow each other" import arguments.py overlapping
expect_error "the dtype ComplexFloat" import arguments.py complex_sum
