# A group is named after its lowest axis, and the name can be typed back.
input T0 f32[8]
input T1 f32[6, 8]
T2 = broadcast(T0, [true, false])
T3 = T2 + T1
output T3
merge T3 0; split T3 0 4; propagate T3; inline_at T2 1
groups exact T2
# expect: G0 idg{0 2 4 6}
groups exact G0
# expect: T0.logical[0] T1.logical[1] T2.logical[1] T3.logical[1]
why exact G0 G1
# expect: not
assert extent(G1) == 6
expect_error "no tensor has an axis numbered 900" groups loop G900

# A tensor's name comes first.
G0 = -T3
output G0
groups exact G0
# expect: G0[0]
