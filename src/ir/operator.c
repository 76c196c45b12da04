/* The operator table, and the value of each operator on single values. */
#include "ir/operator.h"

#include <glib.h>
#include <tgmath.h>

#include "ir/arithmetic.h"

static const FshOperatorInfo operators[FSH_OPERATOR_COUNT] = {
#define FSH_OPERATOR(id, name, arity, typing, cuda_real, cuda_integer, ...)                        \
    [FSH_OP_##id] = {name, arity, FSH_TYPING_##typing, cuda_real, cuda_integer},
#include "ir/operators.def"
#undef FSH_OPERATOR
};

const FshOperatorInfo *fsh_operator_info(FshOperator op)
{
    return &operators[op];
}

/* NOLINTBEGIN(readability-duplicate-include): each function expands the table */
#define FSH_OPERATOR(id, name, arity, typing, cuda_real, cuda_integer, real, integer)              \
    case FSH_OP_##id:                                                                              \
        return (__typeof__(a))(real);

double fsh_operator_on_doubles(FshOperator op, double a, double b, double c)
{
    switch (op) {
#include "ir/operators.def"
    case FSH_OPERATOR_COUNT:
        break;
    }
    g_assert_not_reached();
}

static float operator_on_floats(FshOperator op, float a, float b, float c)
{
    switch (op) {
#include "ir/operators.def"
    case FSH_OPERATOR_COUNT:
        break;
    }
    g_assert_not_reached();
}

#undef FSH_OPERATOR
#define FSH_OPERATOR(id, name, arity, typing, cuda_real, cuda_integer, real, integer)              \
    case FSH_OP_##id:                                                                              \
        return (integer);

static int64_t operator_on_integers(FshOperator op, int64_t a, int64_t b, int64_t c)
{
    switch (op) {
#include "ir/operators.def"
    case FSH_OPERATOR_COUNT:
        break;
    }
    g_assert_not_reached();
}

#undef FSH_OPERATOR
#define FSH_UNSIGNED_TEST FSH_UNSIGNED_OPERATOR

const char *fsh_unsigned_spelling(FshOperator op)
{
    static const char *const spellings[FSH_OPERATOR_COUNT] = {
#define FSH_UNSIGNED_OPERATOR(id, cuda, value) [FSH_OP_##id] = (cuda),
#include "ir/unsigned_operators.def"
#undef FSH_UNSIGNED_OPERATOR
    };
    return spellings[op];
}

static uint64_t operator_on_unsigned(FshOperator op, uint64_t a, uint64_t b)
{
#define FSH_UNSIGNED_OPERATOR(id, cuda, value)                                                     \
    if (op == FSH_OP_##id)                                                                         \
        return (value);
#include "ir/unsigned_operators.def"
    g_assert_not_reached();
}
/* NOLINTEND(readability-duplicate-include) */

/* Only nvFuser's kernels have it. */
static FshValue or_of_reals(FshValue a, FshValue b)
{
    uint64_t bits[2] = {0};
    fsh_value_store(a, &bits[0]);
    fsh_value_store(b, &bits[1]);
    bits[0] |= bits[1];
    return fsh_value_load(a.dtype, bits);
}

FshValue fsh_operator_apply(FshOperator op, const FshValue *operands, FshDType dtype)
{
    const FshOperatorInfo *info = &operators[op];
    FshValue a = operands[0];
    FshValue b = operands[info->arity > 1 ? 1 : 0];
    FshValue c = operands[info->arity > 2 ? 2 : 0];
    if (op == FSH_OP_CAST)
        return fsh_value_cast(a, dtype);
    if (op == FSH_OP_WHERE)
        return a.integer ? b : c;
    if (op == FSH_OP_BIT_OR && fsh_dtype_is_real(a.dtype))
        return or_of_reals(a, b);
    if (op == FSH_OP_BIT_NOT && a.dtype == FSH_BOOL)
        op = FSH_OP_NOT;

    FshValue result = {.dtype = fsh_dtype_is_real(a.dtype) ? FSH_F64 : FSH_I64};
    if (a.dtype == FSH_F64)
        result.real = fsh_operator_on_doubles(op, a.real, b.real, c.real);
    else if (fsh_dtype_is_real(a.dtype))
        result.real = operator_on_floats(op, (float)a.real, (float)b.real, (float)c.real);
    else if (fsh_dtype_is_unsigned(a.dtype))
        result.integer =
            (int64_t)operator_on_unsigned(op, (uint64_t)a.integer, (uint64_t)b.integer);
    else
        result.integer = operator_on_integers(op, a.integer, b.integer, c.integer);
    bool yields_bool = info->typing == FSH_TYPING_TEST || info->typing == FSH_TYPING_LOGICAL;
    return fsh_value_cast(result, yields_bool ? FSH_BOOL : a.dtype);
}

FshValue fsh_operator_identity(FshOperator op, FshDType dtype)
{
    double identity = 0;
    if (op == FSH_OP_MUL || op == FSH_OP_AND)
        identity = 1;
    else if (op == FSH_OP_BIT_AND)
        identity = -1;
    else if (op == FSH_OP_MINIMUM || op == FSH_OP_FMIN)
        identity = INFINITY;
    else if ((op == FSH_OP_MAXIMUM || op == FSH_OP_FMAX) && dtype != FSH_BOOL)
        identity = -INFINITY;
    return fsh_value_cast(FSH_REAL(identity), dtype);
}
