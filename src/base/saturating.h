/* Arithmetic on sizes and bounds that sticks at the ends instead of overflowing. */
#pragma once

#include <stdint.h>

static inline int64_t fsh_saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        return a < 0 ? -INT64_MAX : INT64_MAX;
    return sum;
}

static inline int64_t fsh_saturating_mul(int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        return (a < 0) != (b < 0) ? -INT64_MAX : INT64_MAX;
    return product;
}

static inline int64_t fsh_common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}
