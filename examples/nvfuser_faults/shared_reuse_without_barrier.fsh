# A shared buffer takes another's memory while other threads still read that one.
# needs: nvfuser 0.2.36
input A f16[]
input B f32[]
P = mul(B, A)
E = expand(unsqueeze(P, 0), [2, 1])
input C bool[1, 1, 1]
Y = cat([C, unsqueeze(ne(P, E), 0)], 1)
output Y
parallelize Y 1 TIDx
memory P_1 shared
memory E shared
set nvfuser 0.2.36
set lowering nvfuser
expect_error "race" run sim
