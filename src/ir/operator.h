/* The table of element-wise operators. Its rows are in operators.def. */
#pragma once

#include "base/dtype.h"

typedef enum {
#define FSH_OPERATOR(id, ...) FSH_OP_##id,
#include "ir/operators.def"
#undef FSH_OPERATOR
    FSH_OPERATOR_COUNT
} FshOperator;

/* Definitions have the operators below this one. */
enum { FSH_FIRST_KERNEL_OPERATOR = FSH_OP_FAST_EXP2 };

typedef enum {
    FSH_TYPING_SAME,       /* any dtype, not promoted */
    FSH_TYPING_ARITHMETIC, /* the common dtype, with halves widened to f32 */
    FSH_TYPING_REAL,       /* likewise, and integers become f32 */
    FSH_TYPING_TEST,       /* operands as for arithmetic; yields bool */
    FSH_TYPING_LOGICAL,    /* bools */
    FSH_TYPING_BITWISE,    /* the common integer dtype, or bools */
    FSH_TYPING_CHOICE,     /* a bool, then two of the common dtype; halves stay */
} FshTyping;

typedef struct {
    const char *name;
    int arity;
    FshTyping typing;
    const char *cuda_real;
    const char *cuda_integer;
} FshOperatorInfo;

const FshOperatorInfo *fsh_operator_info(FshOperator op);

/* From unsigned_operators.def; NULL for an operator that is not there. */
const char *fsh_unsigned_spelling(FshOperator op);

/* The operands have been promoted already. `dtype` is the result's, which only a cast needs. */
FshValue fsh_operator_apply(FshOperator op, const FshValue *operands, FshDType dtype);

/* The "real value" column alone, in double. Tests give 0 or 1. */
double fsh_operator_on_doubles(FshOperator op, double a, double b, double c);

/* What a reduction by `op` starts from. */
FshValue fsh_operator_identity(FshOperator op, FshDType dtype);
