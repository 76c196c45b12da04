# What is copied from the present line prints what that line reads, in the thread followed.
I = iota(256, dtype=f32)
T = set(I)
Y = neg(T)
output Y
split Y 0 4; propagate Y; parallelize Y 0 TIDx; parallelize_like Y; inline_at T 1
debug
break I if threadIdx.x == 5
continue
print 0.0f + 1.0f * (float)((int)threadIdx.x * 4 + i0)
# expect: + i0) = 20
delete
break Y if T[i2] == 22
continue
# expect: thread 5 of block 0
# expect: Y[threadIdx.x * 4 + i2] = -T[i2];
print T[i2]
# expect: T[i2] = 22
print -T[ i2 ]
# expect: = -22
print T[i2] * 2 + 1
# expect: = 45
print T[i2] all
# expect: 254

# What the kernel does not have is still in the tensor's own coordinates.
print T[2]
# expect: T[2] = 2, stored by thread 0
print T[threadIdx.x * 4 + i2]
# expect: T[22] = 22, stored by thread 5
quit
debug
break T if threadIdx.x == 7
continue
delete
watch T[i1]
continue
# expect: T[28] = 28
quit
reset

# A strided input, and an index of -1, which is not the last element.
input X f16[M=20] strides=[2]
P = pad(X, [1, 1])
Y = exp(P) * 0.5
output Y
parallelize Y 0 TIDx; parallelize_like Y; inline_most
debug
print X[(threadIdx.x - 1) * X_stride0]
# expect: has no value: out of bounds
print (int)threadIdx.x - 1 >= 0 && (int)threadIdx.x - 1 < M ? X[(threadIdx.x - 1) * X_stride0] : f16{0}
# expect: f16{0} = 0
thread 4
print X[(threadIdx.x - 1) * X_stride0] == X[3] and X[3] != X[6]
# expect: = true
