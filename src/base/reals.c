/* A narrow real's bits, moved to the top of a float's, are its value over a power of two. That
 * holds for subnormals too, so one multiplication converts any finite value. */
#include "base/reals.h"

static int exponent_bias(FshDType dtype)
{
    return (1 << (8 * fsh_dtype_bytes(dtype) - 2 - fsh_dtypes[dtype].fraction_bits)) - 1;
}

static double power_of_two(int exponent)
{
    return (union {
               uint64_t bits;
               double real;
           }){(uint64_t)(exponent + 1023) << 52}
        .real;
}

FshRealFormat fsh_real_format(FshDType dtype)
{
    return (FshRealFormat){power_of_two(1 - exponent_bias(dtype)),
                           power_of_two(1 + exponent_bias(dtype)),
                           power_of_two(52 - fsh_dtypes[dtype].fraction_bits)};
}

__attribute__((always_inline)) static inline void
load_halves(FshDType dtype, const uint16_t *halves, int64_t stride, int count, double *values)
{
    const int shift = 23 - fsh_dtypes[dtype].fraction_bits;
    const uint32_t infinity = (2 * (uint32_t)exponent_bias(dtype) + 1) << 23;
    const float scale = (float)power_of_two(127 - exponent_bias(dtype));
#pragma omp simd
    for (int i = 0; i < count; i++) {
        uint32_t half = halves[i * stride];
        uint32_t bits = (half & 0x7fff) << shift;
        bits |= (bits >= infinity ? 0x7f800000 : 0) | (half & 0x8000) << 16;
        float value;
        memcpy(&value, &bits, sizeof value);
        values[i] = value * scale;
    }
}

FSH_VECTORISED static void load_reals(FshDType dtype, const void *first, int64_t stride, int count,
                                      double *values)
{
    int bytes = fsh_dtype_bytes(dtype);
    if (bytes == 2 && stride == 1) {
        load_halves(dtype, first, 1, count, values);
    } else if (bytes == 2) {
        load_halves(dtype, first, stride, count, values);
    } else if (bytes == 4 && stride == 1) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            values[i] = ((const float *)first)[i];
    } else {
        for (int i = 0; i < count; i++)
            values[i] = fsh_value_load(dtype, (const char *)first + i * stride * bytes).real;
    }
}

void fsh_load_reals(FshDType dtype, const void *first, int64_t stride, int count, double *values)
{
    load_reals(dtype, first, stride, count, values);
}

__attribute__((always_inline)) static inline void store_halves(FshDType dtype, const double *values,
                                                               int count, uint16_t *halves)
{
    const FshRealFormat format = fsh_real_format(dtype);
    const int shift = 23 - fsh_dtypes[dtype].fraction_bits;
    const float scale = (float)power_of_two(exponent_bias(dtype) - 127);
    const uint32_t infinity = 0x7fff >> fsh_dtypes[dtype].fraction_bits
                                            << fsh_dtypes[dtype].fraction_bits;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float value = (float)fsh_round_to_format(values[i], format) * scale;
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        uint32_t size = (bits & 0x7fffffff) >> shift;
        size = size < infinity ? size : infinity;
        halves[i] = (uint16_t)(isnan(value) ? 0x7fff : size | (bits >> 16 & 0x8000));
    }
}

FSH_VECTORISED static void store_reals(FshDType dtype, const double *values, int count, void *first)
{
    int bytes = fsh_dtype_bytes(dtype);
    if (bytes == 2) {
        store_halves(dtype, values, count, first);
    } else if (bytes == 4) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            ((float *)first)[i] = (float)values[i];
    } else {
        for (int i = 0; i < count; i++)
            fsh_value_store(fsh_value_cast(FSH_REAL(values[i]), dtype),
                            (char *)first + (int64_t)i * bytes);
    }
}

void fsh_store_reals(FshDType dtype, const double *values, int count, void *first)
{
    store_reals(dtype, values, count, first);
}
