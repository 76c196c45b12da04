#include "lower/fast_math.h"

static const FshExpr *real(FshKernelBuilder *builder, double value)
{
    return fsh_constant(builder, fsh_value_cast(FSH_REAL(value), FSH_F32));
}

static const FshExpr *unary(FshKernelBuilder *builder, FshOperator op, const FshExpr *a)
{
    return fsh_operation(builder, op, (const FshExpr *[3]){a}, FSH_F32);
}

static const FshExpr *times(FshKernelBuilder *builder, const FshExpr *a, double factor)
{
    return fsh_binary(builder, FSH_OP_MUL, a, real(builder, factor));
}

static const FshExpr *plus(FshKernelBuilder *builder, const FshExpr *a, double term)
{
    return fsh_binary(builder, FSH_OP_ADD, a, real(builder, term));
}

static const FshExpr *one_minus(FshKernelBuilder *builder, const FshExpr *a)
{
    return fsh_binary(builder, FSH_OP_SUB, real(builder, 1), a);
}

/* exp(a * factor) */
static const FshExpr *power(FshKernelBuilder *builder, const FshExpr *a, double factor)
{
    return unary(builder, FSH_OP_FAST_EXP2, times(builder, a, factor / G_LN2));
}

/* sigmoid(a * factor) */
static const FshExpr *logistic(FshKernelBuilder *builder, const FshExpr *a, double factor)
{
    return unary(builder, FSH_OP_FAST_RECIPROCAL, plus(builder, power(builder, a, -factor), 1));
}

/* erfc(|a| * scale) * factor, within 1.5e-7 * factor: Abramowitz and Stegun, 7.1.26. */
static const FshExpr *tail(FshKernelBuilder *builder, FshBlock *block, const FshExpr *a,
                           double scale, double factor)
{
    static const double terms[] = {1.061405429, -1.453152027, 1.421413741, -0.284496736,
                                   0.254829592};
    const FshExpr *size = times(builder, unary(builder, FSH_OP_ABS, a), 0.3275911 * scale);
    const FshExpr *t = fsh_let(builder, block, "t",
                               unary(builder, FSH_OP_FAST_RECIPROCAL, plus(builder, size, 1)));
    const FshExpr *sum = times(builder, t, terms[0] * factor);
    for (size_t i = 1; i < G_N_ELEMENTS(terms); i++)
        sum = fsh_binary(builder, FSH_OP_MUL, plus(builder, sum, terms[i] * factor), t);
    const FshExpr *bell = power(builder, fsh_binary(builder, FSH_OP_MUL, a, a), -scale * scale);
    return fsh_let(builder, block, "tail", fsh_binary(builder, FSH_OP_MUL, sum, bell));
}

static const FshExpr *by_sign(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *negative,
                              const FshExpr *otherwise)
{
    return fsh_where(builder, fsh_binary(builder, FSH_OP_LT, a, real(builder, 0)), negative,
                     otherwise);
}

/* NULL for an operator that has no faster form. */
static const FshExpr *approximate(FshKernelBuilder *builder, FshBlock *block, FshOperator op,
                                  const FshExpr *const *operands)
{
    static const FshOperator instructions[FSH_OPERATOR_COUNT] = {
        [FSH_OP_EXP2] = FSH_OP_FAST_EXP2,
        [FSH_OP_LOG2] = FSH_OP_FAST_LOG2,
        [FSH_OP_SQRT] = FSH_OP_FAST_SQRT,
        [FSH_OP_RSQRT] = FSH_OP_FAST_RSQRT,
        [FSH_OP_RECIPROCAL] = FSH_OP_FAST_RECIPROCAL,
    };
    const FshExpr *a = operands[0];
    if (instructions[op])
        return unary(builder, instructions[op], a);
    if (op == FSH_OP_EXP)
        return power(builder, a, 1);
    if (op == FSH_OP_LOG)
        return times(builder, unary(builder, FSH_OP_FAST_LOG2, a), G_LN2);
    if (op == FSH_OP_DIV)
        return fsh_binary(builder, FSH_OP_MUL, a,
                          unary(builder, FSH_OP_FAST_RECIPROCAL, operands[1]));
    if (op == FSH_OP_SIGMOID)
        return logistic(builder, a, 1);
    if (op == FSH_OP_SILU)
        return fsh_binary(builder, FSH_OP_MUL, a, logistic(builder, a, 1));
    if (op == FSH_OP_TANH)
        return plus(builder, times(builder, logistic(builder, a, 2), 2), -1);
    if (op == FSH_OP_ERF && block) {
        const FshExpr *rest = tail(builder, block, a, 1, 1);
        return by_sign(builder, a, plus(builder, rest, -1), one_minus(builder, rest));
    }
    if (op == FSH_OP_GELU && block) {
        const FshExpr *rest = tail(builder, block, a, 1 / G_SQRT2, 0.5);
        return fsh_binary(builder, FSH_OP_MUL, a,
                          by_sign(builder, a, rest, one_minus(builder, rest)));
    }
    return NULL;
}

const FshExpr *fsh_math_expr(FshLowering *lowering, FshBlock *block, FshOperator op,
                             const FshExpr *const *operands, FshDType dtype)
{
    const FshExpr *fast = lowering->options.fast_math && dtype == FSH_F32
                              ? approximate(lowering->builder, block, op, operands)
                              : NULL;
    return fast ? fast : fsh_operation(lowering->builder, op, operands, dtype);
}
