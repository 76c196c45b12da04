# `print` takes C, and computes in C's types.
input X bf16[4] values=[1.5, -2, 0.1, 3]
Y = X * 3
output Y
parallelize Y 0 TIDx; parallelize_like Y; inline_most
debug
thread 2
print (nvfuser_index_t)threadIdx.x << 4LL | 1
# expect: = 33
print (unsigned long long)(int)-threadIdx.x >> 60
# expect: = 15
print (uint32_t)threadIdx.x - 3U
# expect: = 4294967295
print 65536 * 65536
# expect: = 4294967296
print (float)threadIdx.x / 3 == 2.0f / 3 && (double)threadIdx.x / 3 != 2.0f / 3
# expect: = true
print !threadIdx.x ? X[9 / (threadIdx.x - 2)] : ceilDiv(7, 2) + ceil_div(9, 4)
# expect: = 7
print to_float(X[threadIdx.x]) * 3.0f == __bfloat2float(X[2]) * 3
# expect: = true
print __float2int_rz(fmaxf(-INFINITY, 2.75f)) + static_cast<int>(1.5)
# expect: = 3
print/x to_bf16(1.00390625f)
# expect: = 0x3f80
p/x X[0:2]
# expect: 0x3fc0  0xc000
print /x -1
# expect: = 0xffffffff
expect_error "takes integers" print 1.5f << 1
expect_error "has no '//'" print 7 // 2
expect_error "has no 'nothing' of 1 operands" print nothing((int)1)
expect_error "expected" print &X[0]
