# `why inline` alone lists the tensors that keep most first.
input X f32[4, 96]
input V f32[8]
N = -V
W = -N
E = exp(X)
Y = E / sum(E, [1], keepdim=true)
output Y W
parallelize N 0 vectorize
inline_most
why inline
# expect: local f32[96]  E is not inlined past 1, because all of E[1]
# expect: local f32[8]   N is not inlined, because N[0]
# expect: is vectorized

reset
input X f32[4]; A = -X; B = -A; output B
why inline all
# expect: no statement inlines it
inline_most
why inline
# expect: inlining stops nowhere
