#include "kernel/algebra.h"

/* A longer sum keeps its parts as they came. */
enum { MOST_SUMMANDS = 48 };

typedef struct {
    const FshExpr *atom;
    int64_t factor;
} Summand;

typedef struct {
    Summand summands[MOST_SUMMANDS];
    int count;
    int64_t constant;
} Sum;

const FshExpr *fsh_index(FshKernelBuilder *builder, int64_t value)
{
    return fsh_number(builder, value, builder->program->index_dtype);
}

static bool is_index(const FshExpr *expr, FshOperator op)
{
    return expr->is_index_operation && expr->op == op;
}

static bool is_number(const FshExpr *expr)
{
    return expr->kind == FSH_EXPR_CONSTANT;
}

static const FshExpr *plain_add(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    return fsh_index_operation(builder, FSH_OP_ADD, a, b, fsh_saturating_add(a->least, b->least),
                               fsh_saturating_add(a->most, b->most));
}

static const FshExpr *plain_sub(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    return fsh_index_operation(builder, FSH_OP_SUB, a, b, fsh_saturating_add(a->least, -b->most),
                               fsh_saturating_add(a->most, -b->least));
}

static const FshExpr *plain_mul(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    int64_t least = INT64_MAX;
    int64_t most = -INT64_MAX;
    for (int corner = 0; corner < 4; corner++) {
        int64_t product =
            fsh_saturating_mul(corner & 1 ? a->most : a->least, corner & 2 ? b->most : b->least);
        least = MIN(least, product);
        most = MAX(most, product);
    }
    return fsh_index_operation(builder, FSH_OP_MUL, a, b, least, most);
}

/* `reserved` counts the summands that the callers have yet to add. */
static void gather(Sum *sum, const FshExpr *expr, int64_t factor, int reserved)
{
    bool is_sum = is_index(expr, FSH_OP_ADD) || is_index(expr, FSH_OP_SUB);
    if (is_number(expr)) {
        sum->constant =
            fsh_saturating_add(sum->constant, fsh_saturating_mul(expr->value.integer, factor));
    } else if (is_sum && sum->count + reserved + 2 <= MOST_SUMMANDS) {
        gather(sum, expr->operands[0], factor, reserved + 1);
        gather(sum, expr->operands[1], expr->op == FSH_OP_ADD ? factor : -factor, reserved);
    } else if (is_index(expr, FSH_OP_MUL) && is_number(expr->operands[1])) {
        gather(sum, expr->operands[0], fsh_saturating_mul(factor, expr->operands[1]->value.integer),
               reserved);
    } else {
        int at = 0;
        while (at < sum->count && sum->summands[at].atom != expr)
            at++;
        if (at == sum->count)
            sum->summands[sum->count++] = (Summand){expr, 0};
        sum->summands[at].factor = fsh_saturating_add(sum->summands[at].factor, factor);
    }
}

static int compare_summands(const void *first, const void *second)
{
    const Summand *a = first;
    const Summand *b = second;
    if (a->atom->rank != b->atom->rank)
        return a->atom->rank - b->atom->rank;
    bool a_is_product = is_index(a->atom, FSH_OP_MUL);
    if (a_is_product != is_index(b->atom, FSH_OP_MUL))
        return a_is_product ? -1 : 1;
    if (a->factor != b->factor)
        return a->factor > b->factor ? -1 : 1;
    return a->atom->id - b->atom->id;
}

static const FshExpr *add_signed(FshKernelBuilder *builder, const FshExpr *total,
                                 const FshExpr *part, bool is_negative)
{
    if (is_negative)
        return plain_sub(builder, total ? total : fsh_index(builder, 0), part);
    return total ? plain_add(builder, total, part) : part;
}

static const FshExpr *build_sum(FshKernelBuilder *builder, Sum *sum)
{
    qsort(sum->summands, (size_t)sum->count, sizeof(Summand), compare_summands);
    const FshExpr *total = NULL;
    for (int i = 0; i < sum->count; i++) {
        Summand summand = sum->summands[i];
        if (summand.factor == 0)
            continue;
        const FshExpr *part = summand.atom;
        if (ABS(summand.factor) != 1)
            part = plain_mul(builder, part, fsh_index(builder, ABS(summand.factor)));
        total = add_signed(builder, total, part, summand.factor < 0);
    }
    if (total && sum->constant == 0)
        return total;
    return add_signed(builder, total, fsh_index(builder, ABS(sum->constant)), sum->constant < 0);
}

static const FshExpr *combine(FshKernelBuilder *builder, const FshExpr *a, int64_t a_factor,
                              const FshExpr *b, int64_t b_factor)
{
    Sum sum;
    sum.count = 0;
    sum.constant = 0;
    gather(&sum, a, a_factor, 1);
    if (b)
        gather(&sum, b, b_factor, 0);
    return build_sum(builder, &sum);
}

const FshExpr *fsh_add(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    if (fsh_is_constant(a, 0) || fsh_is_constant(b, 0))
        return fsh_is_constant(a, 0) ? b : a;
    return combine(builder, a, 1, b, 1);
}

const FshExpr *fsh_sub(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    return combine(builder, a, 1, b, -1);
}

/* Takes the constant factor out of a product. */
static const FshExpr *without_factor(const FshExpr *expr, int64_t *factor)
{
    if (!is_index(expr, FSH_OP_MUL) || !is_number(expr->operands[1]))
        return expr;
    *factor = fsh_saturating_mul(*factor, expr->operands[1]->value.integer);
    return expr->operands[0];
}

const FshExpr *fsh_mul(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    if (is_number(a))
        return combine(builder, b, a->value.integer, NULL, 0);
    if (is_number(b))
        return combine(builder, a, b->value.integer, NULL, 0);
    int64_t factor = 1;
    a = without_factor(a, &factor);
    b = without_factor(b, &factor);
    return combine(builder, plain_mul(builder, a, b), factor, NULL, 0);
}

const FshExpr *fsh_flatten(FshKernelBuilder *builder, const FshExpr *outer,
                           const FshExpr *inner_size, const FshExpr *inner)
{
    return fsh_add(builder, fsh_mul(builder, outer, inner_size), inner);
}

/* Writes `expr` as quotient * divisor + rest, with neither part negative. */
static bool separate_multiples(FshKernelBuilder *builder, const FshExpr *expr,
                               const FshExpr *divisor, const FshExpr **quotient,
                               const FshExpr **rest)
{
    if (!is_number(divisor) || divisor->value.integer <= 0)
        return false;
    int64_t by = divisor->value.integer;
    Sum others = {0};
    gather(&others, expr, 1, 0);
    Sum multiples = {.constant = others.constant / by};
    others.constant %= by;
    for (int i = 0; i < others.count; i++) {
        Summand *summand = &others.summands[i];
        if (summand->factor % by == 0) {
            multiples.summands[multiples.count++] = (Summand){summand->atom, summand->factor / by};
            summand->factor = 0;
        }
    }
    *quotient = build_sum(builder, &multiples);
    *rest = build_sum(builder, &others);
    return fsh_is_constant(*rest, 0) || ((*quotient)->least >= 0 && (*rest)->least >= 0);
}

static const FshExpr *plain_div(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                                const FshExpr *b)
{
    if (a->least < 0 || b->least < 0)
        return fsh_index_operation(builder, op, a, b, -INT64_MAX, INT64_MAX);
    int64_t most = a->most == INT64_MAX ? INT64_MAX : a->most / MAX(b->least, 1);
    return fsh_index_operation(builder, op, a, b, 0,
                               fsh_saturating_add(most, op == FSH_OP_CEIL_DIV));
}

const FshExpr *fsh_div(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    const FshExpr *quotient;
    const FshExpr *rest;
    if (fsh_is_constant(a, 0))
        return a;
    if (separate_multiples(builder, a, b, &quotient, &rest) && rest->most < b->value.integer)
        return quotient;
    return plain_div(builder, FSH_OP_DIV, a, b);
}

const FshExpr *fsh_mod(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    const FshExpr *quotient;
    const FshExpr *rest;
    if (fsh_is_constant(a, 0))
        return a;
    if (separate_multiples(builder, a, b, &quotient, &rest) && rest->most < b->value.integer)
        return rest;
    int64_t most = b->least < 0 || b->most == INT64_MAX ? INT64_MAX : MAX(b->most - 1, 0);
    return fsh_index_operation(builder, FSH_OP_FMOD, a, b, a->least >= 0 ? 0 : -most, most);
}

static const FshExpr *ceil_div(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    const FshExpr *quotient;
    const FshExpr *rest;
    if (separate_multiples(builder, a, b, &quotient, &rest) && fsh_is_constant(rest, 0))
        return quotient;
    return plain_div(builder, FSH_OP_CEIL_DIV, a, b);
}

static const FshExpr *compare(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                              const FshExpr *b)
{
    const FshExpr *excess = fsh_sub(builder, a, b);
    if (op == FSH_OP_EQ ? excess->least > 0 || excess->most < 0 : excess->most < 0)
        return fsh_number(builder, op == FSH_OP_LT, FSH_BOOL);
    if (op == FSH_OP_EQ ? excess->least == 0 && excess->most == 0 : excess->least >= 0)
        return fsh_number(builder, op != FSH_OP_LT, FSH_BOOL);
    return fsh_index_operation(builder, op, a, b, 0, 1);
}

const FshExpr *fsh_less(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    return compare(builder, FSH_OP_LT, a, b);
}

static const FshExpr *extreme(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                              const FshExpr *b)
{
    const FshExpr *is_less = fsh_less(builder, a, b);
    if (is_number(is_less))
        return (op == FSH_OP_MINIMUM) == is_less->value.integer ? a : b;
    if (op == FSH_OP_MINIMUM)
        return fsh_index_operation(builder, op, a, b, MIN(a->least, b->least),
                                   MIN(a->most, b->most));
    return fsh_index_operation(builder, op, a, b, MAX(a->least, b->least), MAX(a->most, b->most));
}

static const FshExpr *exclusive_or(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    if (fsh_is_constant(a, 0) || fsh_is_constant(b, 0))
        return fsh_add(builder, a, b);
    return fsh_index_operation(builder, FSH_OP_BIT_XOR, a, b,
                               a->least >= 0 && b->least >= 0 ? 0 : -INT64_MAX,
                               fsh_saturating_add(MAX(a->most, 0), MAX(b->most, 0)));
}

bool fsh_is_index_operator(FshOperator op)
{
    return op == FSH_OP_ADD || op == FSH_OP_SUB || op == FSH_OP_MUL || op == FSH_OP_DIV ||
           op == FSH_OP_FMOD || op == FSH_OP_CEIL_DIV || op == FSH_OP_MINIMUM ||
           op == FSH_OP_MAXIMUM;
}

const FshExpr *fsh_index_binary(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                                const FshExpr *b)
{
    switch (op) {
    case FSH_OP_ADD:
        return fsh_add(builder, a, b);
    case FSH_OP_SUB:
        return fsh_sub(builder, a, b);
    case FSH_OP_MUL:
        return fsh_mul(builder, a, b);
    case FSH_OP_DIV:
        return fsh_div(builder, a, b);
    case FSH_OP_FMOD:
        return fsh_mod(builder, a, b);
    case FSH_OP_CEIL_DIV:
        return ceil_div(builder, a, b);
    case FSH_OP_MINIMUM:
    case FSH_OP_MAXIMUM:
        return extreme(builder, op, a, b);
    case FSH_OP_BIT_XOR:
        return exclusive_or(builder, a, b);
    default:
        g_assert(op == FSH_OP_LT || op == FSH_OP_GE || op == FSH_OP_EQ);
        return compare(builder, op, a, b);
    }
}

const FshExpr *fsh_rebuild(FshKernelBuilder *builder, const FshExpr *expr,
                           const FshExpr *const *operands)
{
    if (expr->is_index_operation)
        return fsh_index_binary(builder, expr->op, operands[0], operands[1]);
    return fsh_operation(builder, expr->op, operands, expr->dtype);
}
