# Beside a fusion, each of nvFuser's common assertions leads to the answer that explains it.
input T0 f32[8, 8]
T1 = set(T0)
T2 = transpose(T1, 0, 1)
T3 = T1 + T2
output T3
parallelize T1 0 TIDx
parallelize T2 0 TIDx
parallelize T3 0 TIDx

import errors/parallel.txt
# expect: `why sync T1` says:
import errors/self_mapping.txt
# expect: `why exact T1[0] T1[1]` says:
# expect: are mapped in the exact graph
import errors/index.txt
# expect: give no index for an axis of a buffer
# expect: `alloc T1` says:
import errors/local.txt
# expect: whose size is not a constant
# expect: `why inline T1` says:
memory T1 shared
import errors/order.txt
# expect: `loops` says:
import errors/shared.txt
# expect: `smem` says:
# expect: 256 bytes in all
# never: has made way
