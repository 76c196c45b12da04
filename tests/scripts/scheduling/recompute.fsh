# recompute repeats one operation, so that a value need not cross a cut.
input X f16[M=6, 8]
Wide = cast(X, f32)
Flat = reshape(Wide, [M, 2, 4])
Turned = permute(Flat, [0, 2, 1])
S = sum(Turned, [0])
Y = Turned / S
output Y
checkpoint defined

expect_error "cannot recompute X: only an element-wise operation" R = recompute(X, [Wide])
expect_error "cannot recompute S: only an element-wise operation" R = recompute(S, [Y])
expect_error "Y does not read Wide" R = recompute(Wide, [Y])
expect_error "list the consumers of Wide" R = recompute(Wide, [])

split Turned 0 2
Turned2 = recompute(Turned, [Y])
Flat2 = recompute(Flat, [Turned2])
Wide2 = recompute(Wide, [Flat2])
assert extent(Turned2[0]) == 6 and mapped(exact, Turned2[1], Flat[2])
segment S
expect_error "recompute before `segment`" R = recompute(Flat, [Turned])
run sim
# expect: matches the reference: ran 2 kernels
code
# never: intermediate f32[M

export repro.py
# expect: cannot say `Turned2 = recompute(Turned, [Y])`, so the whole schedule is only comments
reset
import repro.py
run sim
# expect: matches the reference: ran fsh's 2 kernels

restore defined
inline_at Wide 1
expect_error "Wide is already inlined at 1" R = recompute(Flat, [Turned])
