/* Conversions of many reals at once. They give what those of dtype.h give one at a time. */
#pragma once

#include <math.h>
#include <string.h>

#include "base/dtype.h"
#include "base/vectorised.h"

/* `stride` counts elements of the real `dtype`. */
void fsh_load_reals(FshDType dtype, const void *first, int64_t stride, int count, double *values);
void fsh_store_reals(FshDType dtype, const double *values, int count, void *first);

/* Of a real dtype that is narrower than f64. */
typedef struct {
    double least_normal;
    double limit;   /* the first power of two that overflows */
    double shifter; /* times a value's leading bit, a double whose last place is the value's */
} FshRealFormat;

FshRealFormat fsh_real_format(FshDType dtype);

/* fsh_round_real() without a branch, so that loops over it vectorise. */
static inline __attribute__((always_inline)) double fsh_round_to_format(double value,
                                                                        FshRealFormat format)
{
    uint64_t bits;
    double leading;
    memcpy(&bits, &value, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&leading, &bits, sizeof bits);
    leading = leading < format.least_normal ? format.least_normal : leading;
    leading = leading > format.limit ? format.limit : leading;
    double size = fabs(value) + leading * format.shifter - leading * format.shifter;
    return copysign(size >= format.limit ? INFINITY : size, value);
}
