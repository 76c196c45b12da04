/* The approximate instructions are a few units off, and take subnormals as 0 on the way in and on
 * the way out. lower/fast_math.c has the formulas that these bounds are for. */
#include "reference/fast_math.h"

#include <float.h>
#include <math.h>

/* In units of one rounding in f32. */
typedef struct {
    int absolute;
    int relative;
    int by_operand;  /* relative, and times the operand: an exponent is first scaled and rounded */
    bool flushes;    /* its result */
    bool is_flushed; /* its last operand */
} Allowance;

static const Allowance allowances[FSH_OPERATOR_COUNT] = {
    [FSH_OP_EXP] = {.by_operand = 2, .flushes = true},
    [FSH_OP_SIGMOID] = {.by_operand = 2, .flushes = true},
    [FSH_OP_SILU] = {.by_operand = 2, .flushes = true},
    [FSH_OP_EXP2] = {.flushes = true},
    [FSH_OP_LOG] = {.absolute = 8, .is_flushed = true},
    [FSH_OP_LOG2] = {.absolute = 8, .is_flushed = true},
    [FSH_OP_TANH] = {.absolute = 16},
    [FSH_OP_ERF] = {.absolute = 16},
    [FSH_OP_DIV] = {.relative = 4, .flushes = true, .is_flushed = true},
    [FSH_OP_RECIPROCAL] = {.relative = 4, .flushes = true, .is_flushed = true},
    [FSH_OP_SQRT] = {.relative = 4, .flushes = true, .is_flushed = true},
    [FSH_OP_RSQRT] = {.is_flushed = true},
};

void fsh_allow_for_fast_math(FshOperator op, FshDType dtype, const FshEstimates *const *operands,
                             int count, FshEstimates *results)
{
    const Allowance allowance = allowances[op];
    if (!fsh_dtype_is_real(dtype) || dtype == FSH_F64 ||
        !(allowance.absolute || allowance.flushes || allowance.is_flushed))
        return;
    const FshEstimates *last = operands[fsh_operator_info(op)->arity - 1];
    for (int i = 0; i < count; i++) {
        double most = fabs(last->real[i]) + last->radius[i];
        double least = fabs(last->real[i]) - last->radius[i];
        /* A quotient is a product with a reciprocal, which may itself be flushed. */
        if ((allowance.is_flushed && most > 0 && least < FLT_MIN) ||
            (op == FSH_OP_DIV && most > 0x1p126 && isfinite(most)))
            results->radius[i] = INFINITY;
        if (!isfinite(results->real[i]) || !isfinite(most))
            continue;
        double size = fabs(results->real[i]) + results->radius[i];
        results->radius[i] +=
            isinf(size)
                ? 0
                : 0x1p-24 * (allowance.absolute +
                             size * (allowance.relative + allowance.by_operand * most)) +
                      (allowance.flushes ? FLT_MIN * (op == FSH_OP_SILU ? 1 + most : 1) : 0);
    }
}
