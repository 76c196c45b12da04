# Each setting can be changed and changed back.
# options: --json
input T0 f32[8]
T1 = exp(T0); T2 = neg(T1); T3 = abs(T2); T4 = abs(T3)
set
# expect: "settings":{"seed":0,"arch":"sm_90","lowering":"fsh","nvfuser":"default","checks":true,"validate":true,"threads":"all","strict":true,"pass.syncs":true,"pass.predicates":true,"drop.barrier":"off","drop.predicate":"off","fast_math":false,"alias":"off"}
set seed 7; set arch sm_80; set checks off; set validate OFF; set threads 3
set pass.syncs off; set pass.predicates off; set drop.barrier 2; set drop.predicate 1
set alias T3=T2; set alias T4 = T2; set alias T3=T1
set
# expect: "settings":{"seed":7,"arch":"sm_80","lowering":"fsh","nvfuser":"default","checks":false,"validate":false,"threads":3,"strict":true,"pass.syncs":false,"pass.predicates":false,"drop.barrier":2,"drop.predicate":1,"fast_math":false,"alias":"T4=T2 T3=T1"}
undo
set alias  # expect: "alias":"T3=T2 T4=T2"
set alias T3=off; set alias  # expect: "alias":"T4=T2"

expect_error "did you mean checks?" set check on
expect_error "expected on or off" set checks maybe
expect_error "threads is from 0 to 1024" set threads -1
expect_error "sm_90" set arch sm_9
expect_error "unknown tensor 'T9'" set alias T4=T9
expect_error "two different tensors" set alias T4=T4
set alias  # expect: "alias":"T4=T2"

set seed 0; set arch sm_90; set checks on; set validate on; set threads all
set pass.syncs on; set pass.predicates on; set drop.barrier off; set drop.predicate off
set alias off
set
# expect: "settings":{"seed":0,"arch":"sm_90","lowering":"fsh","nvfuser":"default","checks":true,"validate":true,"threads":"all","strict":true,"pass.syncs":true,"pass.predicates":true,"drop.barrier":"off","drop.predicate":"off","fast_math":false,"alias":"off"}
