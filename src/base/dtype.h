/* Element types, and single values of them. The types are the rows of dtypes.def. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
#define FSH_DTYPE(id, ...) FSH_##id,
#include "base/dtypes.def"
#undef FSH_DTYPE
    FSH_DTYPE_COUNT
} FshDType;

typedef enum { FSH_BOOLEAN, FSH_SIGNED, FSH_UNSIGNED, FSH_NARROW_REAL, FSH_REAL } FshCategory;

typedef struct {
    const char *name;
    const char *long_name;
    FshCategory category;
    int bytes;
    int fraction_bits;
    const char *cuda_type;
    const char *dump_name;
} FshDTypeInfo;

extern const FshDTypeInfo fsh_dtypes[FSH_DTYPE_COUNT];

static inline const char *fsh_dtype_name(FshDType dtype)
{
    return fsh_dtypes[dtype].name;
}

static inline int fsh_dtype_bytes(FshDType dtype)
{
    return fsh_dtypes[dtype].bytes;
}

static inline bool fsh_dtype_is_real(FshDType dtype)
{
    return fsh_dtypes[dtype].category >= FSH_NARROW_REAL;
}

static inline bool fsh_dtype_is_narrow(FshDType dtype)
{
    return fsh_dtypes[dtype].category == FSH_NARROW_REAL;
}

static inline bool fsh_dtype_is_unsigned(FshDType dtype)
{
    return fsh_dtypes[dtype].category == FSH_UNSIGNED;
}

/* By either name. Only those that a tensor can have. */
bool fsh_dtype_parse(const char *word, FshDType *dtype);
/* The dtype of a result of the two, as in PyTorch: a real over an integer over a bool, and then the
 * wider. Two unlike reals of one width give f32. */
FshDType fsh_promote_dtypes(FshDType a, FshDType b);
/* Whether a cast leaves every value as it is: the same dtype, or a wider real. */
bool fsh_cast_is_exact(FshDType from, FshDType to);

/* Real dtypes use `real`; bool and the integers use `integer`, and a u64 its bits. */
typedef struct {
    FshDType dtype;
    union {
        int64_t integer;
        double real;
    };
} FshValue;

/* Converts as a CUDA cast does: rounding to nearest even, truncating and saturating to integers. */
FshValue fsh_value_cast(FshValue value, FshDType dtype);
double fsh_real_of(FshValue value);
#define FSH_REAL(number) ((FshValue){FSH_F64, .real = (number)})
/* The nearest value that a real `dtype` holds. */
double fsh_round_real(double value, FshDType dtype);
/* `element` is aligned. */
FshValue fsh_value_load(FshDType dtype, const void *element);
void fsh_value_store(FshValue value, void *element);

/* Between a narrow real and its bits. */
float fsh_narrow_to_float(uint32_t bits, FshDType dtype);
uint32_t fsh_narrow_from_real(double value, FshDType dtype);
