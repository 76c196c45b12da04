/* A scan across the threads of a block, as a device function in the kernel IR. */
#pragma once

#include "lower/combine.h"

/* `threads` are the loops that rank the threads, most significant first. `total` comes with this
 * thread's part and leaves with that of all. `running` is combined with the parts of the threads
 * before this one. Both are mutable variables. */
void fsh_append_block_scan(FshLowering *lowering, FshBlock *block, const FshOp *op,
                           FshLoopList threads, FshPartial total, FshPartial running);
