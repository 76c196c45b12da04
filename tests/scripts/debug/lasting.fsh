# Breakpoints can be set before `debug`, and outlast a restart and a change of schedule.
input X f32[N=4, 8]
E = exp(X)
Y = -E
output Y
parallelize Y 0 TIDx; parallelize_like Y; inline_at E 1
list Y
# expect: 13          Y[threadIdx.x * 8 + i1] = -E[i1];
break 13 if threadIdx.x == 2
watch Y[3, 7]
debug
continue
# expect: breakpoint 1
debug
continue
# expect: breakpoint 1
break
# expect: breakpoint 1 on 13 if threadIdx.x == 2; 2 hits

# The line moves with its statement, and the watchpoint stays with its element.
split Y 1 2
debug
continue
# expect: breakpoint 1 has moved to line 15
# expect: writes Y[2, 0]
disable 1
continue
# expect: watchpoint 2: Y[3, 7]
bind N=2
debug
break
# expect: watchpoint 2 on Y[3, 7]; 1 hit; pending: Y no longer has that element
bind N=4
debug
continue
# expect: watchpoint 2: Y[3, 7]

# A temporary one stops once; ignored hits are counted.
delete
debug
tbreak E
continue
# expect: temporary breakpoint 3
break E
ignore 4 2
continue
print i0
# expect: i0 = 3
break
# expect: breakpoint 4 on E; 3 hits
condition 4 i0 == 6
continue
print i0
# expect: i0 = 6
condition 4
delete 4
until
# expect: for (int i1
until Y
# expect: writes Y[0, 0]

# Backwards, a variable stops where it last changed, and a read where it was read.
watch i0 if value == 5
reverse_continue
# expect: watchpoint 5: i0 = 5; it was 4
delete
rwatch X[1, 2]
reverse_continue
# expect: read watchpoint 6: X[1, 2]

expect_error "there is no breakpoint 9" condition 9 i0 == 1
expect_error "unknown name 'j'" condition 6 j == 1
expect_error "the count is 0 or more" ignore 6 -1
expect_error "only a tensor's reads" rwatch i0
expect_error "unknown name 'nothing'" display nothing
expect_error "there is no display 1" undisplay 1
expect_error "has no function 'nowhere'" list nowhere
