/* Carries estimates through the element-wise operators. */
#pragma once

#include "ir/operator.h"
#include "reference/estimate.h"

typedef struct {
    double unit;    /* bounds the relative error of one rounding, and of the reference's own */
    double tiny;    /* bounds the absolute error of one that underflows */
    double largest; /* finite value */
} FshPrecision;

/* Of the arithmetic on a real dtype. Halves are computed in f32. */
const FshPrecision *fsh_precision(FshDType dtype);

FshEstimate fsh_estimate_cast(FshEstimate estimate, FshDType from, FshDType to);

/* `dtype` is that of the operands; for `where`, of the last two. Not for casts. */
FshEstimate fsh_estimate_apply(FshOperator op, FshDType dtype, const FshEstimate *operands);

/* The same on `count` elements of each operand. `results` may be the first operand. */
void fsh_estimate_apply_all(FshOperator op, FshDType dtype, FshEstimate *const *operands, int count,
                            FshEstimate *results);
