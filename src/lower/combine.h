/* How partial results of a reduction are combined: in one thread, over a block, and over a grid.
 * Each has one part; or three for Welford: the average, M2 and the count; or two for an online
 * softmax: the maximum, and the sum of exponentials that are shifted by it. */
#pragma once

#include "lower/values.h"

typedef struct {
    const FshExpr *parts[3];
} FshPartial;
typedef FSH_LIST(FshPartial) FshPartialList;

/* Halves accumulate in f32, bools as integers, which can be shuffled, and a count as an index. */
FshDType fsh_accumulator_dtype(const FshLowering *lowering, const FshTensor *result);

FshPartial fsh_identity(FshLowering *lowering, const FshOp *op);

/* `total` holds loads or mutable variables. */
void fsh_append_assign_parts(FshLowering *lowering, FshBlock *block, FshPartial total,
                             FshPartial value);
void fsh_append_combine(FshLowering *lowering, FshBlock *block, const FshOp *op, FshPartial total,
                        FshPartial more);
/* Declares a mutable variable for each part. */
FshPartial fsh_let_parts(FshLowering *lowering, FshBlock *block, const FshOp *op, FshPartial value);

/* exp(value - peak), which is 0 and not NaN while both are -inf. */
const FshExpr *fsh_shifted_exp(FshLowering *lowering, const FshExpr *value, const FshExpr *peak);

/* For functions that the block's threads call together. The first is false if one of that name
 * exists already. The second passes a new buffer. */
bool fsh_begin_block_function(FshLowering *lowering, const char *name, const char *comment,
                              FshFunction **function);
void fsh_pass_scratch(FshLowering *lowering, FshStmt *call, const char *suffix, FshDType dtype,
                      FshMemory memory, int64_t size);
/* How often their count can be halved, under any binding. */
int fsh_halvings(FshFlatIndex threads);

/* Leaves the totals over the threads along `types` in every thread's `variables`. They all share
 * the barriers. */
void fsh_append_block_reduction(FshLowering *lowering, FshBlock *block, const FshOp *op,
                                FshTypeSet types, FshPartialList variables);

/* Returns a variable that is true in the last of the blocks along `types` to get here. Blocks that
 * differ in `group` are counted apart. */
const FshExpr *fsh_append_arrival(FshLowering *lowering, FshBlock *block, FshTypeSet types,
                                  const FshExpr *group, int64_t group_count);
