/* A reference value, with how far from it a correct kernel can be. */
#pragma once

#include "base/dtype.h"

/* The radius bounds what rounding in the tensors' own dtypes can do, with or without fused
 * multiply-adds; after a sum, what it is at all likely to do. It is 0 where only one result is
 * right, be that NaN or an infinity, and INFINITY where any is, as when cancellation loses the sign
 * of a divisor. */
typedef struct {
    union {
        int64_t integer;
        double real; /* in float64, rounded only by narrowing casts */
    };
    double radius;
} FshEstimate;

static inline bool fsh_radius_admits(double radius, double distance)
{
    /* The radius was itself computed with rounding. */
    return distance <= radius * (1 + 0x1p-30);
}

/* Whether a correct kernel can give `value`, which has the tensor's dtype. */
bool fsh_estimate_admits(FshEstimate estimate, FshValue value);

/* The estimate's centre, rounded to `dtype`. */
FshValue fsh_estimate_value(FshEstimate estimate, FshDType dtype);
FshEstimate fsh_exact_estimate(FshValue value);

/* Two NaNs are 0 apart, and a NaN or an infinity is infinitely far from anything else. */
double fsh_real_distance(double a, double b);
double fsh_estimate_distance(FshEstimate estimate, FshValue value);
