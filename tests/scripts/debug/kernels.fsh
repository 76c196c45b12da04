# The debugger and `origin` pass from one kernel of a fusion to the next.
input X f32[M=70, N=300]
R = sum(X, [1])
D = X - broadcast(R, [false, true])
C = sum(D * D, [0])
Y = X / broadcast(C, [true, false])
output Y
auto

debug
# expect: in fusion_0
break fusion_1
continue
# expect: block 0 in fusion_1
reverse_step
# expect: in fusion_0
delete
watch Y[3, 5]
continue
# expect: watchpoint 2: Y[3, 5]
print Y[3, 5] - X[3, 5] / C[5] < 1e-9
# expect: = true
watch R[69]
reverse_continue
# expect: watchpoint 3: R[69]
# expect: in fusion_0
delete 2
# expect: these are left:
continue
# expect: the kernel has finished; `reverse_continue` goes back
print C[5]
# expect: only global memory outlives a block
expect_error "no thread is running" print

origin Y[3, 5] all
# expect: in fusion_1
# expect: from auto:
# expect: in fusion_0
# expect: from script line 3 of kernels.fsh: R = sum(X, [1])
# expect: an input
