# Without its predicate the sum adds 99,999 elements too many.
input X0 f32[2000002]
X = slice(X0, [0], [1000001])
Y = sum(X, [0])
output Y
split Y 0 100000
propagate Y
inline_most
run sim
# expect: matches the reference
set pass.predicates off
expect_error "mismatch: Y[] is -1718.5" run sim
