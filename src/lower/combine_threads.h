#pragma once

#include "lower/combine.h"

/* Leaves the total over the threads along `types` in every thread's `variables`. */
void fsh_append_block_reduction(FshLowering *lowering, FshBlock *block, const FshOp *op,
                                FshTypeSet types, FshPartial variables);

/* Returns a variable that is true in the last of the blocks along `types` to get here. Blocks that
 * differ in `group` are counted apart. */
const FshExpr *fsh_append_arrival(FshLowering *lowering, FshBlock *block, FshTypeSet types,
                                  const FshExpr *group, int64_t group_count);
