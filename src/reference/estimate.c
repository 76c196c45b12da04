/* The comparison rule, and estimates of single values. */
#include "reference/estimate.h"

#include <math.h>

FshEstimate fsh_exact_estimate(FshValue value)
{
    if (fsh_dtype_is_real(value.dtype))
        return (FshEstimate){.real = value.real};
    return (FshEstimate){.integer = value.integer};
}

FshValue fsh_estimate_value(FshEstimate estimate, FshDType dtype)
{
    if (fsh_dtype_is_real(dtype))
        return (FshValue){dtype, .real = fsh_round_real(estimate.real, dtype)};
    return (FshValue){dtype, .integer = estimate.integer};
}

double fsh_real_distance(double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

double fsh_estimate_distance(FshEstimate estimate, FshValue value)
{
    if (fsh_dtype_is_real(value.dtype))
        return fsh_real_distance(estimate.real, value.real);
    uint64_t a = (uint64_t)estimate.integer;
    uint64_t b = (uint64_t)value.integer;
    return (double)(estimate.integer > value.integer ? a - b : b - a);
}

bool fsh_estimate_admits(FshEstimate estimate, FshValue value)
{
    return fsh_radius_admits(estimate.radius, fsh_estimate_distance(estimate, value));
}
