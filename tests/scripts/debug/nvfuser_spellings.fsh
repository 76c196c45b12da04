# What is copied from a kernel of nvFuser's prints what it computes there.
input T0 f32[N=8] values=iota(0, 1)
T1 = neg(T0)
T2 = neg(T1)
output T2
kernel grid=[1] block=4 arguments=[T0, T2] """
__global__ void twice(Tensor<float, 1, 1> T0, Tensor<float, 1, 1> T2) {
  Tensor<float, 1, 1> s0;
  s0.data = T0.data;
  s0.logical_size = T0.logical_size;
  s0.alloc_stride = T0.alloc_stride;
  Array<nvfuser_index_t, 1, 1> a1;
  a1 = s0.logical_size;
  for(nvfuser_index_t i2 = 0; i2 < (ceilDiv(a1[0LL], 4)); ++i2) {
    Array<float, 1, 1> T1;
    T1[0]
       = -T0[(((nvfuser_index_t)threadIdx.x) + (4 * i2))];
    T2[(((nvfuser_index_t)threadIdx.x) + (4 * i2))]
       = -T1[0];
  }
}
"""
set lowering nvfuser
list twice
# expect: 1  __global__ void twice(
break 12 if (nvfuser_index_t)threadIdx.x == 1 && i2 == T0.logical_size[0LL] / 4 - 1
debug
continue
print ceilDiv(a1[0LL], 4) << 1
# expect: = 4
print -T0[(((nvfuser_index_t)threadIdx.x) + (4 * i2))] == T1[0]
# expect: = true
print T1[0]
# expect: T1[0] = -5
expect_error "no addresses" print T0.data + 1
rwatch T0[2]
reverse_continue
# expect: read watchpoint 2: T0[2] = 2, read at line 10
