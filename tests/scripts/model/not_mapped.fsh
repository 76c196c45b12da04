# Each way for two axes to be apart, and the change that is offered for it.
input T0 f32[M=8, N=16]
input U f32[8]
T1 = exp(T0)
T2 = neg(T1)
T3 = sin(T2)
T4 = cos(T0)
V = -U
output T3 T4 V
checkpoint plain

why exact T1[0] V[0]
# expect: no operation pairs T1[0]
# expect: equal extents alone never map
# expect: mapped in  no graph
why loop T1[0] T3[0]
# expect: T1 would have to be inlined into T2 at 1
# expect: mapped in  exact, almost_exact, broadcast and permissive
# expect: `inline_at T1 1`, then `inline_at T2 1`; tried
why loop T0[0] T1[0]
# expect: T0 is an input
why loop T1[0] T4[0]
# expect: they meet only through global memory: T0 is an input
# expect: `T0_cache = cache_after(T0)`, then `inline_at T0_cache 1`; tried

split T1 1 4
why exact T1[1] T2[1]
# expect: is only made from that, by way of a split by 4
# expect: `split T2 1 4`; tried
split T3 1 8
why exact T1[1] T3[1]
# expect: comes from a split by 4
# expect: `split T3 1 4` in place of `split T3 1 8`
split T2 1 4
why exact T1[1] T2[2]
# expect: is the outer half of a split by 4
parallelize T1 2 vectorize
inline_most
why loop T1[2] T2[2]
# expect: is vectorized
# expect: leave out `parallelize T1 2 vectorize`

restore plain
merge T1 0 1; merge T2 1 0
why exact T1[0] T2[0]
# expect: merge the same axes in opposite orders
# expect: tried, and it maps them

restore plain
split V 0 2; split V.alloc 0 2
assert not mapped(exact, V[0], V.alloc[0])
why exact V[0] V.alloc[0]
# expect: two transforms of the very same axis
split U 0 2
assert mapped(exact, V[0], V.alloc[0])

restore plain
segment T1
why loop T1[0] T2[0]
# expect: computed by different kernels
reset

input A f32[4]
input B f32[3, 4]
C = broadcast(A, [true, false])
D = C + B
E = broadcast(A, [true, true, false])
output D E
why exact C[0] D[0]
# expect: is a broadcast, which is only stretched to
# expect: mapped in  broadcast and permissive
merge E 0
assert mapped(almost_exact, E.logical[0], E[0]) and not mapped(almost_exact, E.logical[1], E[0])
why almost_exact E.logical[1] E[0]
# expect: the mapping is vetoed
merge C 0
why loop D[0] D[1]
# expect: two loops of one tensor
reset

input A f32[3, 4]
input B f32[2, 6]
C = reshape(A, [12]) + reshape(B, [12])
output C
why exact A[0] B[0]
# expect: equal products need not have equal factors: 3 x 4
# never: does not lower
