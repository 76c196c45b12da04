/* Carries estimates through the element-wise operators. */
#pragma once

#include <math.h>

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

/* The greatest slope of gelu and of silu. */
#define FSH_STEEPEST_GATE 1.13

/* What an operator's own rounding adds to the `radius` of its `result`, if IEEE 754 defines it. In
 * f64 the radius must not be 0. */
static inline double fsh_basic_rounding(FshPrecision precision, double result, double radius)
{
    return radius > 0 ? precision.unit * (fabs(result) + radius) + precision.tiny
                      : fabs((float)result - result);
}

/* The same for a math function. `input` bounds the size of its first operand. */
static inline double fsh_library_rounding(FshOperator op, FshPrecision precision, double input,
                                          double result, double radius)
{
    /* CUDA's are within 4 units in the last place, and the C library's within fewer. */
    enum { LIBRARY_ROUNDINGS = 16 };
    /* gelu's 1 + erf cancels, and the exponential in sigmoid and silu overflows early. */
    double scale = op == FSH_OP_GELU ? input : fabs(result) + radius;
    double underflow = 4 / precision.largest * (op == FSH_OP_SILU ? 1 + input : 1);
    return LIBRARY_ROUNDINGS * precision.unit * scale + underflow;
}
