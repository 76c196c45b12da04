# A run is compared with the reference, and its settings show in the answer.
input X f32[M=6, 40]
E = exp(X)
S = sum(E, [1])
Y = E / broadcast(S, [false, true])
output Y S
parallelize Y 0 BIDx
parallelize Y 1 TIDx
parallelize_like Y
run sim
# expect: matches the reference: ran 6 blocks of 40 threads in the simulator, all checks clean
# expect: Y f32[6, 40]: largest error
# expect: S f32[6]: largest error
set validate off
set checks off
run sim
# expect: not compared: ran 6 blocks of 40 threads in the simulator, with the checks off
expect_error "sim" run gpu

reset
input X f32[8]
A = X + 1
B = X * 3
Y = A - B
output Y
set checks off
set alias B=A
expect_error "mismatch: Y[0] is 0" run sim

# An integer division by zero gives 0.
reset
input I i32[4]
Y = trunc_div(I, I - I)
output Y
run sim
# expect: matches the reference

reset
input X f32[100000, 100000, 100]
Y = -X
output Y
inline_most
expect_error "MiB are free" run sim
