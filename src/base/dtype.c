/* Element types, and conversions between them that round as the GPU does. */
#include "base/dtype.h"

#include <math.h>
#include <string.h>

#include "base/word.h"

const FshDTypeInfo fsh_dtypes[FSH_DTYPE_COUNT] = {
#define FSH_DTYPE(id, name, long_name, category, ...)                                              \
    [FSH_##id] = {name, long_name, FSH_##category, __VA_ARGS__},
#include "base/dtypes.def"
#undef FSH_DTYPE
};

bool fsh_dtype_parse(const char *word, FshDType *dtype)
{
    for (FshDType each = 0; each < FSH_DTYPE_COUNT; each++) {
        if (!fsh_dtype_is_unsigned(each) && (fsh_same_word(word, fsh_dtypes[each].name) ||
                                             fsh_same_word(word, fsh_dtypes[each].long_name))) {
            *dtype = each;
            return true;
        }
    }
    return false;
}

FshDType fsh_promote_dtypes(FshDType a, FshDType b)
{
    if (fsh_dtypes[a].category != fsh_dtypes[b].category)
        return fsh_dtypes[a].category > fsh_dtypes[b].category ? a : b;
    if (a != b && fsh_dtype_bytes(a) == fsh_dtype_bytes(b))
        return FSH_F32;
    return fsh_dtype_bytes(a) > fsh_dtype_bytes(b) ? a : b;
}

bool fsh_cast_is_exact(FshDType from, FshDType to)
{
    return from == to || (fsh_dtype_is_real(from) && fsh_dtypes[to].category == FSH_REAL &&
                          fsh_dtype_bytes(to) > fsh_dtype_bytes(from));
}

typedef struct {
    int fraction_bits;
    int bias;
    uint32_t infinity;
    uint32_t sign;
} Format;

static inline Format format_of(FshDType dtype)
{
    int fraction_bits = fsh_dtypes[dtype].fraction_bits;
    int exponent_bits = 8 * fsh_dtype_bytes(dtype) - 1 - fraction_bits;
    return (Format){fraction_bits, (1 << (exponent_bits - 1)) - 1,
                    ((1U << exponent_bits) - 1) << fraction_bits,
                    1U << (exponent_bits + fraction_bits)};
}

float fsh_narrow_to_float(uint32_t bits, FshDType dtype)
{
    Format format = format_of(dtype);
    uint32_t magnitude = bits & (format.sign - 1);
    uint32_t wide = magnitude << (23 - format.fraction_bits);
    wide = magnitude >= format.infinity ? wide | 0x7f800000U
                                        : wide + ((uint32_t)(127 - format.bias) << 23);
    float value;
    memcpy(&value, &wide, sizeof value);
    if (magnitude >> format.fraction_bits == 0)
        value = ldexpf((float)magnitude, 1 - format.bias - format.fraction_bits);
    return bits & format.sign ? -value : value;
}

/* Rounds once, to nearest even. */
uint32_t fsh_narrow_from_real(double value, FshDType dtype)
{
    Format format = format_of(dtype);
    if (isnan(value))
        return format.sign - 1;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t sign = bits >> 63 ? format.sign : 0;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + format.bias;
    int dropped = 52 - format.fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53)
        return sign;

    uint64_t significand = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
    uint64_t is_odd = significand >> dropped & 1;
    uint64_t magnitude = (significand + (1ULL << (dropped - 1)) - 1 + is_odd) >> dropped;
    /* The leading bit, and any carry out of the fraction, add to the exponent. */
    magnitude += exponent < 1 ? 0 : (uint64_t)(exponent - 1) << format.fraction_bits;
    return sign | (magnitude < format.infinity ? (uint32_t)magnitude : format.infinity);
}

double fsh_round_real(double value, FshDType dtype)
{
    if (fsh_dtype_is_narrow(dtype))
        return fsh_narrow_to_float(fsh_narrow_from_real(value, dtype), dtype);
    return dtype == FSH_F32 ? (float)value : value;
}

/* Keeps as many low bits as the dtype has. */
static int64_t wrapped(uint64_t bits, FshDType dtype)
{
    int unused = 64 - 8 * fsh_dtype_bytes(dtype);
    return fsh_dtype_is_unsigned(dtype) ? (int64_t)(bits << unused >> unused)
                                        : (int64_t)(bits << unused) >> unused;
}

/* PTX's cvt.rzi: it saturates, and gives NaN as 0 unless either side has 64 bits. */
static int64_t integer_from_real(FshValue value, FshDType dtype)
{
    int width = 8 * fsh_dtype_bytes(dtype);
    uint64_t top = UINT64_C(1) << (width - 1);
    if (isnan(value.real))
        return width < 64 && value.dtype != FSH_F64 ? 0 : wrapped(top, dtype);
    if (fsh_dtype_is_unsigned(dtype))
        return wrapped(value.real >= 2 * (double)top ? UINT64_MAX : (uint64_t)fmax(value.real, 0),
                       dtype);
    if (fabs(value.real) >= (double)top)
        return wrapped(value.real > 0 ? top - 1 : top, dtype);
    return (int64_t)value.real;
}

FshValue fsh_value_cast(FshValue value, FshDType dtype)
{
    FshValue result = {.dtype = dtype};
    bool is_real = fsh_dtype_is_real(value.dtype);
    uint64_t bits = (uint64_t)value.integer;
    if (dtype == FSH_BOOL)
        result.integer = is_real ? value.real != 0 : value.integer != 0;
    else if (is_real && fsh_dtype_is_real(dtype))
        result.real = fsh_round_real(value.real, dtype);
    else if (is_real)
        result.integer = integer_from_real(value, dtype);
    else if (dtype == FSH_F32)
        result.real = value.dtype == FSH_U64 ? (float)bits : (float)value.integer;
    else if (fsh_dtype_is_real(dtype))
        result.real =
            fsh_round_real(value.dtype == FSH_U64 ? (double)bits : (double)value.integer, dtype);
    else
        result.integer = wrapped(bits, dtype);
    return result;
}

FshValue fsh_value_load(FshDType dtype, const void *element)
{
    int bytes = fsh_dtype_bytes(dtype);
    if (fsh_dtypes[dtype].category == FSH_REAL)
        return (FshValue){dtype,
                          .real = bytes == 4 ? *(const float *)element : *(const double *)element};
    uint64_t bits = bytes == 1   ? *(const uint8_t *)element
                    : bytes == 2 ? *(const uint16_t *)element
                    : bytes == 4 ? *(const uint32_t *)element
                                 : *(const uint64_t *)element;
    if (fsh_dtype_is_narrow(dtype))
        return (FshValue){dtype, .real = fsh_narrow_to_float((uint32_t)bits, dtype)};
    return (FshValue){dtype, .integer = dtype == FSH_BOOL ? bits != 0 : wrapped(bits, dtype)};
}

void fsh_value_store(FshValue value, void *element)
{
    int bytes = fsh_dtype_bytes(value.dtype);
    uint64_t bits = fsh_dtype_is_narrow(value.dtype) ? fsh_narrow_from_real(value.real, value.dtype)
                    : value.dtype == FSH_BOOL        ? value.integer != 0
                                                     : (uint64_t)value.integer;
    if (value.dtype == FSH_F32)
        *(float *)element = (float)value.real;
    else if (value.dtype == FSH_F64)
        *(double *)element = value.real;
    else if (bytes == 1)
        *(uint8_t *)element = (uint8_t)bits;
    else if (bytes == 2)
        *(uint16_t *)element = (uint16_t)bits;
    else if (bytes == 4)
        *(uint32_t *)element = (uint32_t)bits;
    else
        *(uint64_t *)element = bits;
}

double fsh_real_of(FshValue value)
{
    return fsh_value_cast(value, FSH_F64).real;
}
