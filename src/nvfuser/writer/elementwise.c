/* Most operators are one call of the same name. The others take several: those that nvFuser lacks,
 * those whose NaNs differ, and those that it leaves undefined for some integers, which get guards.
 *
 * An import reads such steps as they stand, so a second export must not guard them again. It does
 * not, because a guard leaves an operand whose definition shows that it is safe: a shift by
 * clamp(n, 0, 31) needs no guard. */
#include "nvfuser/writer/elementwise.h"

#include "nvfuser/writer/code.h"

typedef struct {
    FshWriter *writer;
    FshDType dtype;
    const FshOperand *operands;
    const char *a, *b, *c;
    bool has_tensor;
} Call;

/* What an operator computes a tensor or a scalar from. */
typedef struct {
    FshOperand operands[3];
} Step;

static const FshScalar *without_casts(const FshScalar *scalar)
{
    while (scalar && scalar->kind == FSH_SCALAR_OPERATION && scalar->op == FSH_OP_CAST &&
           !fsh_dtype_is_real(scalar->operands[0]->value.dtype))
        scalar = scalar->operands[0];
    return scalar;
}

static bool is_made_by(FshOperand value, FshOperator op, Step *step)
{
    const FshOp *definition = value.tensor ? value.tensor->definition : NULL;
    const FshScalar *scalar = without_casts(value.scalar);
    if (definition ? definition->kind != FSH_POINTWISE || definition->op != op
                   : !scalar || scalar->kind != FSH_SCALAR_OPERATION || scalar->op != op)
        return false;
    for (int i = 0; i < fsh_operator_info(op)->arity; i++)
        step->operands[i] = definition ? definition->operands.items[i]
                                       : (FshOperand){.scalar = scalar->operands[i]};
    return true;
}

static bool is_constant_in(FshOperand value, int64_t least, int64_t most)
{
    return value.scalar && value.scalar->is_constant && fsh_size(value.scalar) >= least &&
           fsh_size(value.scalar) <= most;
}

static bool tests_for(FshOperand test, FshOperand value, int64_t number)
{
    Step step = {0};
    return is_made_by(test, FSH_OP_EQ, &step) && step.operands[0].tensor == value.tensor &&
           without_casts(step.operands[0].scalar) == without_casts(value.scalar) &&
           is_constant_in(step.operands[1], number, number);
}

/* Neither 0, nor the -1 that the least integer overflows by. */
static bool is_safe_divisor(FshOperand divisor)
{
    Step choice = {0};
    Step either = {0};
    if (divisor.scalar && divisor.scalar->is_constant)
        return !is_constant_in(divisor, -1, 0);
    return is_made_by(divisor, FSH_OP_WHERE, &choice) && is_constant_in(choice.operands[1], 1, 1) &&
           is_made_by(choice.operands[0], FSH_OP_OR, &either) &&
           tests_for(either.operands[0], choice.operands[2], 0) &&
           tests_for(either.operands[1], choice.operands[2], -1);
}

static bool is_safe_shift(FshOperand amount, int most)
{
    Step step = {0};
    return is_constant_in(amount, 0, most) ||
           (is_made_by(amount, FSH_OP_CLAMP, &step) && is_constant_in(step.operands[1], 0, most) &&
            is_constant_in(step.operands[2], 0, most));
}

/* Made of sizes by steps that keep it from being negative. */
static bool is_size(const FshWriter *writer, const FshScalar *scalar)
{
    if (!scalar || scalar->is_constant)
        return scalar && fsh_size(scalar) >= 0;
    if (scalar->kind == FSH_SCALAR_SYMBOL) {
        if (FSH_ANY(input, fsh_draft_fusion(writer->draft)->inputs, input.scalar == scalar))
            return false;
        return true;
    }
    return (scalar->op == FSH_OP_ADD || scalar->op == FSH_OP_MUL || scalar->op == FSH_OP_DIV ||
            scalar->op == FSH_OP_FLOOR_DIV || scalar->op == FSH_OP_CEIL_DIV) &&
           is_size(writer, scalar->operands[0]) && is_size(writer, scalar->operands[1]);
}

/* `b` and `c` may be NULL. */
static const char *apply(const Call *call, const char *name, const char *a, const char *b,
                         const char *c)
{
    return fsh_write_text(call->writer, "fd.ops.%s(%s%s%s%s%s)", "%s(%s%s%s%s%s)", name, a,
                          b ? ", " : "", b ? b : "", c ? ", " : "", c ? c : "");
}

static const char *apply2(const Call *call, const char *name, const char *a, const char *b)
{
    return apply(call, name, a, b, NULL);
}

static const char *cast(const Call *call, const char *text)
{
    return fsh_write_text(call->writer, "fd.ops.cast(%1$s, dtype=%2$s)", "castOp(%2$s, %1$s)", text,
                          fsh_write_dtype(call->writer, call->dtype));
}

static const char *number(const Call *call, double value)
{
    FshValue exact =
        fsh_value_cast(FSH_REAL(value), fsh_dtype_is_real(call->dtype) ? FSH_F64 : FSH_I64);
    return fsh_write_text(call->writer, "%s", "IrBuilder::create<Val>(%s)",
                          fsh_write_number(call->writer, exact));
}

/* A variable for a value that is used more than once. */
static const char *held(const Call *call, const char *text)
{
    if (!strchr(text, '('))
        return text;
    const char *name = fsh_write_spare(call->writer, "step");
    fsh_write_line(call->writer, "%s = %s", "auto %s = %s;", name, text);
    return name;
}

static void begin_steps(Call *call, FshOperator op)
{
    call->a = held(call, call->a);
    call->b = call->b ? held(call, call->b) : NULL;
    call->c = call->c ? held(call, call->c) : NULL;
    if (call->has_tensor && call->writer->has_schedule)
        fsh_draft_note(call->writer->draft,
                       "`%s` takes several operations in nvFuser; a step that names its tensors "
                       "misses the new ones",
                       fsh_operator_info(op)->name);
}

/* A guard's tensors would be no part of the schedule, and so make it another one. */
static bool wants_guard(const Call *call, bool is_safe, const char *subject)
{
    if (!is_safe && call->writer->has_schedule)
        fsh_draft_note(call->writer->draft,
                       "nvFuser leaves %s undefined; only an export without a schedule guards it",
                       subject);
    return !is_safe && !call->writer->has_schedule;
}

/* One less than C's quotient where `rest`, C's remainder, has not the sign of the divisor. */
static const char *rounded_down(const Call *call, const char *quotient, const char *rest,
                                const char *divisor)
{
    const char *zero = number(call, 0);
    const char *differ =
        apply2(call, "ne", apply2(call, "lt", rest, zero), apply2(call, "lt", divisor, zero));
    const char *falls = apply2(call, "logical_and", apply2(call, "ne", rest, zero), differ);
    return apply2(call, "sub", quotient, cast(call, falls));
}

static const char *divide_integers(Call *call, FshOperator op)
{
    bool are_sizes = is_size(call->writer, call->operands[0].scalar) &&
                     is_size(call->writer, call->operands[1].scalar);
    bool is_guarded = wants_guard(call, are_sizes || is_safe_divisor(call->operands[1]),
                                  "an integer's division by 0, and the least one's by -1,");
    bool floors = op == FSH_OP_FLOOR_DIV && !are_sizes;
    if (is_guarded || floors)
        begin_steps(call, op);
    const char *divisor = call->b;
    const char *is_odd = NULL;
    if (is_guarded) {
        is_odd = held(call, apply2(call, "logical_or", apply2(call, "eq", call->b, number(call, 0)),
                                   apply2(call, "eq", call->b, number(call, -1))));
        divisor = held(call, apply(call, "where", is_odd, number(call, 1), call->b));
    }
    if (op == FSH_OP_FMOD || op == FSH_OP_REMAINDER)
        return apply2(call, op == FSH_OP_FMOD ? "mod" : "remainder", call->a, divisor);
    const char *quotient = apply2(call, "div", call->a, divisor);
    if (floors)
        quotient = rounded_down(call, quotient, held(call, apply2(call, "mod", call->a, divisor)),
                                divisor);
    return is_odd ? apply(call, "where", is_odd, apply2(call, "mul", call->a, call->b), quotient)
                  : quotient;
}

/* The quotient of what the remainder leaves is whole but for rounding. */
static const char *floor_divide_reals(Call *call)
{
    begin_steps(call, FSH_OP_FLOOR_DIV);
    const char *rest = held(call, apply2(call, "fmod", call->a, call->b));
    const char *quotient = apply2(call, "div", apply2(call, "sub", call->a, rest), call->b);
    quotient = held(call, rounded_down(call, quotient, rest, call->b));
    const char *whole = held(call, apply(call, "floor", quotient, NULL, NULL));
    const char *is_short =
        apply2(call, "gt", apply2(call, "sub", quotient, whole), number(call, 0.5));
    return apply(
        call, "where", apply2(call, "eq", call->b, number(call, 0)),
        apply2(call, "div", call->a, call->b),
        apply(call, "where", is_short, apply2(call, "add", whole, number(call, 1)), whole));
}

static const char *shift(Call *call, FshOperator op)
{
    const char *name = fsh_operator_info(op)->name;
    int most = 8 * fsh_dtype_bytes(call->dtype) - 1;
    if (!wants_guard(call, is_safe_shift(call->operands[1], most),
                     "a shift by less than 0, or by the dtype's width or more,"))
        return apply2(call, name, call->a, call->b);
    begin_steps(call, op);
    const char *amount =
        held(call, apply(call, "clamp", call->b, number(call, 0), number(call, most)));
    return apply(call, "where", apply2(call, "eq", amount, call->b),
                 apply2(call, name, call->a, amount),
                 op == FSH_OP_SHIFT_LEFT ? number(call, 0)
                                         : apply2(call, name, call->a, number(call, most)));
}

/* nvFuser's yields 0 for a NaN. */
static const char *sign_of_real(Call *call)
{
    begin_steps(call, FSH_OP_SIGN);
    const char *zero = number(call, 0);
    return apply(
        call, "where", apply2(call, "gt", call->a, zero), number(call, 1),
        apply(call, "where", apply2(call, "lt", call->a, zero), number(call, -1), call->a));
}

/* nvFuser's takes only scalars for bounds, and has other NaNs unless those are in order. */
static const char *clamp(Call *call)
{
    const FshScalar *low = call->operands[1].scalar;
    const FshScalar *high = call->operands[2].scalar;
    bool is_plain =
        low && high && (!fsh_dtype_is_real(call->dtype) || low->value.real <= high->value.real);
    if (is_plain)
        return apply(call, "clamp", call->a, call->b, call->c);
    begin_steps(call, FSH_OP_CLAMP);
    const char *is_high = apply2(call, "logical_or", apply2(call, "gt", call->a, call->c),
                                 apply2(call, "gt", call->b, call->c));
    return apply(call, "where", is_high, call->c,
                 apply(call, "where", apply2(call, "lt", call->a, call->b), call->b, call->a));
}

/* Only C++ can ask for the operation by its type. */
static const char *extreme_without_nan(Call *call, FshOperator op)
{
    const char *name = op == FSH_OP_FMAX ? "maximum" : "minimum";
    if (!fsh_dtype_is_real(call->dtype))
        return apply2(call, name, call->a, call->b);
    if (call->writer->format == FSH_PASTE_CPP)
        return fsh_write_text(call->writer, "", "binaryOp(BinaryOpType::%s, %s, %s)",
                              fsh_spell_reduction(op), call->a, call->b);
    begin_steps(call, op);
    const char *wins =
        apply2(call, "logical_or", apply2(call, op == FSH_OP_FMAX ? "gt" : "lt", call->a, call->b),
               apply2(call, "ne", call->b, call->b));
    return apply(call, "where", wins, call->a, call->b);
}

static const char *gelu(Call *call)
{
    begin_steps(call, FSH_OP_GELU);
    const char *curve =
        apply(call, "erf", apply2(call, "mul", call->a, number(call, G_SQRT2 / 2)), NULL, NULL);
    return apply2(
        call, "mul", call->a,
        apply2(call, "mul", number(call, 0.5), apply2(call, "add", number(call, 1), curve)));
}

const char *fsh_write_elementwise(FshWriter *writer, FshOperator op, FshDType dtype,
                                  const FshOperand *operands, const char *const *texts)
{
    int arity = fsh_operator_info(op)->arity;
    Call call = {writer,
                 dtype,
                 operands,
                 texts[0],
                 arity > 1 ? texts[1] : NULL,
                 arity > 2 ? texts[2] : NULL,
                 .has_tensor = false};
    for (int i = 0; i < arity; i++)
        call.has_tensor |= operands[i].tensor != NULL;
    bool is_real = fsh_dtype_is_real(dtype);
    bool is_python = writer->format == FSH_PASTE_PYTHON;
    bool divides =
        op == FSH_OP_DIV || op == FSH_OP_FLOOR_DIV || op == FSH_OP_FMOD || op == FSH_OP_REMAINDER;
    if (op == FSH_OP_CAST)
        return cast(&call, call.a);
    if (divides && !is_real)
        return divide_integers(&call, op);
    if (op == FSH_OP_FLOOR_DIV)
        return floor_divide_reals(&call);
    if (op == FSH_OP_SHIFT_LEFT || op == FSH_OP_SHIFT_RIGHT)
        return shift(&call, op);
    if (op == FSH_OP_SIGN && is_real)
        return sign_of_real(&call);
    if (op == FSH_OP_CLAMP)
        return clamp(&call);
    if (op == FSH_OP_FMAX || op == FSH_OP_FMIN)
        return extreme_without_nan(&call, op);
    if (op == FSH_OP_GELU && (is_python || !call.has_tensor))
        return gelu(&call);
    if (op != FSH_OP_CEIL_DIV)
        return apply(&call, fsh_operator_info(op)->name, call.a, call.b, call.c);
    if (!is_python)
        return apply2(&call, "ceilDiv", call.a, call.b);
    begin_steps(&call, op);
    return apply2(&call, "div", apply2(&call, "add", call.a, apply2(&call, "sub", call.b, "1")),
                  call.b);
}
