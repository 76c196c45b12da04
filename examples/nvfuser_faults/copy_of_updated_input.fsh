# An input is overwritten before another output has copied it.
# needs: nvfuser 0.2.36
input X f32[]
input Y f32[]
output Y alias=X
output X
set nvfuser 0.2.36
set lowering nvfuser
expect_error "live buffer overwritten" run sim
