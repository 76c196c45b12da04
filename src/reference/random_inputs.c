/* Reals are uniform in (-2, 2), and integers in -8 to 8, unless their uses need less. */
#include "reference/random_inputs.h"

#include <math.h>

#include "base/reals.h"
#include "ir/arithmetic.h"
#include "ir/input_options.h"
#include "ir/input_values.h"
#include "ir/layout.h"

static bool needs_positive(const FshOp *op, int operand)
{
    switch (op->kind == FSH_POINTWISE ? op->op : FSH_OP_SET) {
    case FSH_OP_LOG:
    case FSH_OP_LOG2:
    case FSH_OP_LOG10:
    case FSH_OP_LOG1P:
    case FSH_OP_SQRT:
    case FSH_OP_RSQRT:
        return true;
    case FSH_OP_POW: {
        const FshScalar *exponent = op->operands.items[1].scalar;
        double power = exponent ? fsh_real_of(exponent->value) : 0.5;
        return operand == 0 && power != rint(power);
    }
    case FSH_OP_DIV:
    case FSH_OP_FLOOR_DIV:
    case FSH_OP_FMOD:
    case FSH_OP_REMAINDER:
        return operand == 1 && !fsh_dtype_is_real(op->outputs.items[0]->dtype);
    default:
        return false;
    }
}

/* Whether an operand that is positive, small or large helps to make the result so. */
static bool passes_sign(const FshOp *op, int operand)
{
    if (op->kind == FSH_WELFORD)
        return false;
    if (op->kind != FSH_POINTWISE)
        return true;
    if (op->op == FSH_OP_MUL)
        return op->operands.items[0].tensor != op->operands.items[1].tensor;
    return op->op == FSH_OP_SET || op->op == FSH_OP_CAST || op->op == FSH_OP_ADD ||
           op->op == FSH_OP_DIV || op->op == FSH_OP_MINIMUM ||
           (op->op == FSH_OP_WHERE && operand > 0);
}

/* What an op adds to or multiplies an index by leaves less room for its operand. */
static int64_t limit_before(const FshOp *op, int operand, int64_t limit)
{
    if (limit == 0 || op->kind != FSH_POINTWISE)
        return op->kind == FSH_REDUCTION && op->op == FSH_OP_ADD ? MIN(limit, 1) : limit;
    if (op->op == FSH_OP_FMOD || op->op == FSH_OP_REMAINDER)
        return op->op == FSH_OP_FMOD && operand == 0 ? 4 * MIN(limit, INT32_MAX / 4) : 0;
    if (op->op != FSH_OP_ADD && op->op != FSH_OP_MUL)
        return op->op == FSH_OP_WHERE && operand == 0 ? 0 : limit;
    const FshScalar *scalar = op->operands.items[1 - operand].scalar;
    int64_t other = scalar ? MAX(fsh_value_cast(scalar->value, FSH_I64).integer, 0) : 0;
    if (op->op == FSH_OP_ADD)
        return MAX(scalar ? limit - other : limit / 2, 1);
    return MAX(scalar ? limit / MAX(other, 1) : (int64_t)sqrt((double)limit), 1);
}

const FshInputNeeds *fsh_input_needs(FshArena *arena, const FshFusion *fusion)
{
    FshInputNeeds *needs = FSH_NEW_ARRAY(arena, FshInputNeeds, fusion->tensors.count);
    FshOpList ops = fsh_stated_ops(arena, fusion);
    for (int i = ops.count - 1; i >= 0; i--) {
        const FshOp *op = ops.items[i];
        FshInputNeeds result = needs[op->outputs.items[0]->id];
        for (int k = 0; k < op->operands.count; k++) {
            const FshTensor *operand = op->operands.items[k].tensor;
            if (!operand)
                continue;
            int64_t limit = limit_before(op, k, result.index_limit);
            if (k == 1 && fsh_op_has(op, FSH_LOOKS_UP)) {
                int64_t shape[FSH_MAX_RANK];
                fsh_tensor_shape(op->operands.items[0].tensor, shape);
                limit = shape[op->dim];
            }
            FshInputNeeds *need = &needs[operand->id];
            FshOperator function = op->kind == FSH_POINTWISE ? op->op : FSH_OP_SET;
            bool passes = passes_sign(op, k);
            need->is_positive |= needs_positive(op, k) || (passes && result.is_positive);
            need->is_within_one |= function == FSH_OP_ASIN || function == FSH_OP_ACOS ||
                                   function == FSH_OP_ATANH || (passes && result.is_within_one);
            need->is_above_one |= function == FSH_OP_ACOSH || (passes && result.is_above_one);
            if (limit > 0 && (need->index_limit == 0 || limit < need->index_limit))
                need->index_limit = limit;
        }
    }
    return needs;
}

bool fsh_has_expanded_axis(const FshTensor *input)
{
    return FSH_ANY(axis, input->logical, axis->expanded);
}

int64_t fsh_unexpanded_element(const FshTensor *input, const FshArray *array, int64_t at)
{
    int64_t stride = 1;
    for (int i = array->rank - 1; i >= 0; stride *= array->shape[i--])
        if (input->logical.items[i]->expanded)
            at -= at / stride % array->shape[i] * stride;
    return at;
}

__attribute__((always_inline)) static inline double draw_in(FshDrawRange range, int64_t stream,
                                                            int64_t element)
{
    return range.least + (range.limit - range.least) * fsh_random_draw(stream, element);
}

FSH_VECTORISED static void draw_reals(FshArray *array, FshDrawRange range, int64_t stream)
{
    enum { BATCH = 256 };
    double values[BATCH];
    for (int64_t first = 0; first < array->count; first += BATCH) {
        int count = (int)MIN(array->count - first, BATCH);
#pragma omp simd
        for (int i = 0; i < count; i++)
            values[i] = draw_in(range, stream, first + i);
        fsh_store_reals(array->dtype, values, count,
                        (char *)array->data + first * fsh_dtype_bytes(array->dtype));
    }
}

static FshDrawRange usual_range(FshDType dtype, FshInputNeeds needs)
{
    bool is_real = fsh_dtype_is_real(dtype);
    if (dtype == FSH_BOOL)
        return (FshDrawRange){0, 2};
    /* A real may round up. */
    if (needs.index_limit)
        return (FshDrawRange){0, (double)needs.index_limit - is_real};
    if (!is_real)
        return (FshDrawRange){needs.is_positive || needs.is_above_one ? 1 : -8, 9};
    if (needs.is_above_one)
        return (FshDrawRange){1 + 0x1p-4, 3};
    double limit = needs.is_within_one ? 1 - 0x1p-4 : 2;
    return (FshDrawRange){needs.is_positive ? 0x1p-4 : -limit, limit};
}

FshDrawRange fsh_draw_range(FshDType dtype, FshInputNeeds needs, int number)
{
    /* First ever smaller values, against overflow; then other signs and sizes, for the domains of
     * functions; last the neighbours of 1, for long products. */
    enum { SHRUNK = 4 };
    static const FshDrawRange others[] = {
        {0x1p-4, 2}, {0x1p-6, 0.5}, {4, 8}, {-2, -0x1p-4}, {1 - 0x1p-6, 1 + 0x1p-6}};
    G_STATIC_ASSERT(1 + SHRUNK + G_N_ELEMENTS(others) == FSH_DRAW_RANGE_COUNT);
    FshDrawRange range = usual_range(dtype, needs);
    if (!fsh_dtype_is_real(dtype) || needs.index_limit)
        return range;
    if (number > SHRUNK)
        return others[number - SHRUNK - 1];
    int exponent = needs.is_above_one ? 0 : -2 * number;
    return (FshDrawRange){ldexp(range.least, exponent), ldexp(range.limit, exponent)};
}

static FshInputDraw draw_of(const FshTensor *input, FshDrawRange range, uint64_t seed)
{
    FshInputDraw draw = {input, .range = range, fsh_input_stream(input, seed),
                         fsh_has_expanded_axis(input)};
    draw.outline.rank = fsh_tensor_shape(input, draw.outline.shape);
    return draw;
}

static FshValue random_element(const FshInputDraw *draw, int64_t element)
{
    if (draw->is_expanded)
        element = fsh_unexpanded_element(draw->input, &draw->outline, element);
    double value = draw_in(draw->range, draw->stream, element);
    return FSH_REAL(fsh_dtype_is_real(draw->input->dtype) ? value : floor(value));
}

FshArray *fsh_random_input(const FshTensor *input, FshDrawRange range, uint64_t seed,
                           GError **error)
{
    FshInputDraw draw = draw_of(input, range, seed);
    FshArray *array = fsh_array_new(input->dtype, draw.outline.rank, draw.outline.shape, error);
    if (array && fsh_dtype_is_real(input->dtype) && !draw.is_expanded) {
        draw_reals(array, range, draw.stream);
        return array;
    }
    for (int64_t i = 0; array && i < array->count; i++)
        fsh_array_set(array, i, random_element(&draw, i));
    return array;
}

const FshInputDraw *fsh_input_draw(FshArena *arena, const FshTensor *input, FshDrawRange range,
                                   uint64_t seed)
{
    FshValuesKind kind = input->options->values.kind;
    FshInputDraw draw = draw_of(input, range, seed);
    if (kind == FSH_VALUES_LIST || (kind != FSH_VALUES_RANDOM && draw.is_expanded) ||
        fsh_layout_may_overlap(fsh_layout_new(arena, input)))
        return NULL;
    return fsh_arena_copy(arena, &draw, sizeof draw);
}

FshValue fsh_drawn_element(const FshInputDraw *draw, int64_t element)
{
    FshValuesKind kind = draw->input->options->values.kind;
    int64_t at[FSH_MAX_RANK];
    if (kind == FSH_VALUES_IOTA || kind == FSH_VALUES_EYE)
        fsh_shape_unravel(draw->outline.rank, draw->outline.shape, element, at);
    FshValue value;
    if (!fsh_given_value(draw->input, draw->stream, element, at, &value))
        value = random_element(draw, element);
    return fsh_value_cast(value, draw->input->dtype);
}
