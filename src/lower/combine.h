/* How partial results of a reduction are combined: in one thread, over a block, and over a grid.
 * Each has one part, or three for Welford: the average, M2 and the count. */
#pragma once

#include "lower/lowering.h"

typedef struct {
    const FshExpr *parts[3];
} FshPartial;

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
