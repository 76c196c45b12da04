/* Every operation but the reductions. Layout operations only change strides; the others become
 * lazy arrays, which are computed when they are read. */
#include "reference/evaluate.h"

#include <math.h>

#include "ir/arithmetic.h"
#include "reference/rounding.h"

/* How far a slice or a pad moves the elements along an axis. */
static int64_t shift_along(const FshOp *op, int axis)
{
    const FshTransform *resize = fsh_result(op)->logical.items[axis]->definition;
    return resize ? fsh_size(resize->left) : 0;
}

static void cast_all(FshEstimate *elements, int count, FshDType from, FshDType to)
{
    for (int i = 0; from != to && i < count; i++)
        elements[i] = fsh_estimate_cast(elements[i], from, to);
}

static void read_cast(const FshLazyArray *lazy, const FshRun *run, FshEstimate *results)
{
    fsh_lazy_read(fsh_lazy_operand(lazy, 0), run, results);
    cast_all(results, run->count, fsh_operand_dtype(lazy->op->operands.items[0]),
             fsh_result(lazy->op)->dtype);
}

static void read_pointwise(const FshLazyArray *lazy, const FshRun *run, FshEstimate *results)
{
    FshEstimate others[2][FSH_RUN_LENGTH];
    FshEstimate *operands[] = {results, others[0], others[1]};
    int arity = lazy->op->operands.count;
    g_assert(arity <= 3);
    for (int i = 0; i < arity; i++)
        fsh_lazy_read(fsh_lazy_operand(lazy, i), run, operands[i]);
    fsh_estimate_apply_all(lazy->op->op, fsh_operand_dtype(lazy->op->operands.items[arity - 1]),
                           operands, run->count, results);
}

static FshEstimate pad_element(const FshLazyArray *lazy, int64_t *at)
{
    const FshLazyArray *inside = fsh_lazy_operand(lazy, 0);
    for (int i = 0; i < lazy->rank; i++) {
        at[i] -= shift_along(lazy->op, i);
        if (at[i] < 0 || at[i] >= inside->shape[i])
            return fsh_estimate_cast(fsh_lazy_element(fsh_lazy_operand(lazy, 1), at),
                                     fsh_operand_dtype(lazy->op->operands.items[1]),
                                     fsh_result(lazy->op)->dtype);
    }
    return fsh_lazy_element(inside, at);
}

static FshEstimate cat_element(const FshLazyArray *lazy, int64_t *at)
{
    int low = 0;
    for (int high = lazy->op->starts.count; high - low > 1;) {
        int middle = (low + high) / 2;
        if (fsh_size(lazy->op->starts.items[middle]) <= at[lazy->op->dim])
            low = middle;
        else
            high = middle;
    }
    return fsh_lazy_element(fsh_lazy_operand(lazy, low), at);
}

static FshEstimate lookup_element(const FshLazyArray *lazy, int64_t *at)
{
    FshEstimate index = fsh_lazy_element(fsh_lazy_operand(lazy, 1), at);
    at[lazy->op->dim] = index.integer;
    FshEstimate element = fsh_lazy_element(fsh_lazy_operand(lazy, 0), at);
    if (index.radius > 0)
        element.radius = INFINITY;
    return element;
}

static FshEstimate iota_element(const FshLazyArray *lazy, int64_t *at)
{
    FshDType given = fsh_operand_dtype(lazy->op->operands.items[0]);
    FshDType dtype = fsh_dtype_is_narrow(given) ? FSH_F32 : given;
    FshEstimate pair[] = {fsh_estimate_cast((FshEstimate){.integer = at[0]}, FSH_I64, dtype),
                          fsh_lazy_element(fsh_lazy_operand(lazy, 1), at)};
    pair[0] = fsh_estimate_apply(FSH_OP_MUL, dtype, pair);
    pair[1] = fsh_lazy_element(fsh_lazy_operand(lazy, 0), at);
    return fsh_estimate_cast(fsh_estimate_apply(FSH_OP_ADD, dtype, pair), dtype,
                             fsh_result(lazy->op)->dtype);
}

static FshEstimate uniform_element(const FshLazyArray *lazy, int64_t *at)
{
    int64_t stream = fsh_lazy_element(fsh_lazy_operand(lazy, 0), at).integer;
    FshEstimate draw = {.real = fsh_random_draw(stream, fsh_lazy_offset(lazy, at))};
    return fsh_estimate_cast(draw, FSH_F64, fsh_result(lazy->op)->dtype);
}

static void read_by_element(const FshLazyArray *lazy, const FshRun *run, FshEstimate *results)
{
    static FshEstimate (*const readers[])(const FshLazyArray *lazy, int64_t *at) = {
        [FSH_PAD] = pad_element,       [FSH_CAT] = cat_element,
        [FSH_IOTA] = iota_element,     [FSH_UNIFORM] = uniform_element,
        [FSH_GATHER] = lookup_element, [FSH_INDEX_SELECT] = lookup_element,
    };
    for (int i = 0; i < run->count; i++) {
        int64_t at[FSH_MAX_RANK];
        for (int axis = 0; axis < lazy->rank; axis++)
            at[axis] = lazy->strides[axis] ? run->at[axis] + (axis == run->axis ? i : 0) : 0;
        results[i] = readers[lazy->op->kind](lazy, at);
    }
}

static FshLazyArray *computed(FshLazyArray *lazy, FshRunReader compute, const FshOp *op,
                              GPtrArray *operands)
{
    lazy->compute = compute;
    lazy->op = op;
    lazy->operands = g_ptr_array_ref(operands);
    for (guint i = 0; i < operands->len; i++)
        lazy->depth = MAX(lazy->depth, fsh_lazy_operand(lazy, (int)i)->depth + 1);
    return lazy;
}

static bool store_operand(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                          int index, GError **error)
{
    FshLazyArray *stored = fsh_lazy_store(job, operands->pdata[index], op->kind == FSH_RESHAPE,
                                          op->operands.items[index].tensor->name, error);
    if (!stored)
        return false;
    fsh_lazy_unref(operands->pdata[index]);
    operands->pdata[index] = stored;
    return true;
}

/* A result changes along an axis only if an operand does. */
static FshLazyArray *pointwise(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                               FshRunReader compute, GError **error)
{
    g_autoptr(FshLazyArray) lazy = fsh_lazy_like(fsh_result(op));
    for (int axis = 0; axis < lazy->rank; axis++) {
        bool changes = false;
        for (guint i = 0; i < operands->len; i++)
            changes |= ((FshLazyArray *)operands->pdata[i])->strides[axis] != 0;
        lazy->strides[axis] = changes;
    }
    int64_t shape[FSH_MAX_RANK];
    int64_t count = fsh_lazy_varying_shape(lazy, shape);
    for (int i = 0; i < op->operands.count; i++) {
        const FshLazyArray *operand = operands->pdata[i];
        bool is_read_again = operand->compute && fsh_lazy_varying_shape(operand, shape) != count;
        if (is_read_again && !store_operand(job, op, operands, i, error))
            return NULL;
    }
    return computed(g_steal_pointer(&lazy), compute, op, operands);
}

/* The operand's axis that an axis of the result shows, or -1. */
static int source_axis(const FshOp *op, int axis)
{
    const FshTensor *output = fsh_result(op);
    int source = axis;
    if (op->kind == FSH_POINTWISE)
        return fsh_axis_position(output->root, output->logical.items[axis]);
    for (int i = 0; op->kind == FSH_BROADCAST && i < axis; i++)
        source -= op->flags[i];
    for (int i = 0; op->kind == FSH_SQUEEZE && i <= source; i++)
        source += op->flags[i];
    return op->kind == FSH_BROADCAST && op->flags[axis] ? -1 : source;
}

static FshLazyArray *view(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                          GError **error)
{
    if (!store_operand(job, op, operands, 0, error))
        return NULL;
    FshLazyArray *source = operands->pdata[0];
    FshLazyArray *lazy = fsh_lazy_like(fsh_result(op));
    lazy->owner = fsh_lazy_ref(source->owner ? source->owner : source);
    lazy->elements = source->elements;
    lazy->array = source->array;
    lazy->offset = source->offset;
    for (int axis = 0; op->kind != FSH_RESHAPE && axis < lazy->rank; axis++) {
        int from = source_axis(op, axis);
        int64_t stride = from < 0 ? 0 : source->strides[from];
        if (op->kind == FSH_SLICE)
            lazy->offset -= shift_along(op, axis) * stride;
        lazy->strides[axis] = lazy->shape[axis] == 1 ? 0 : stride;
    }
    return lazy;
}

static bool check_indices(const FshOp *op, const FshLazyArray *table, const FshLazyArray *indices,
                          GError **error)
{
    int64_t shape[FSH_MAX_RANK];
    int64_t at[FSH_MAX_RANK];
    int64_t count = fsh_lazy_varying_shape(indices, shape);
    int64_t extent = table->shape[op->dim];
    for (int64_t i = 0; i < count; i++) {
        fsh_shape_unravel(indices->rank, shape, i, at);
        int64_t index = fsh_lazy_element(indices, at).integer;
        if (index >= 0 && index < extent)
            continue;
        if (extent == 0)
            return fsh_fail(error, FSH_ERROR_USAGE,
                            "index out of range: %s looks up axis %d of %s, which is empty; bind a "
                            "size of 1 or more",
                            fsh_result(op)->name, op->dim, op->operands.items[0].tensor->name);
        g_autofree char *place = fsh_shape_text(indices->rank, at);
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "index out of range: %s%s is %" PRId64 ", but %s looks it up along axis %d "
                        "of %s, which has %" PRId64 " elements; load indices from 0 to below that",
                        op->operands.items[1].tensor->name, place, index, fsh_result(op)->name,
                        op->dim, op->operands.items[0].tensor->name, extent);
    }
    return true;
}

static FshLazyArray *cast(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                          GError **error)
{
    bool is_exact =
        fsh_cast_is_exact(fsh_operand_dtype(op->operands.items[0]), fsh_result(op)->dtype);
    if (is_exact && op->operands.items[0].tensor)
        return fsh_result(op)->has_root ? view(job, op, operands, error)
                                        : fsh_lazy_ref(operands->pdata[0]);
    return pointwise(job, op, operands, read_cast, error);
}

FshLazyArray *fsh_evaluate_op(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                              GError **error)
{
    switch (op->kind) {
    case FSH_POINTWISE:
        if (op->op == FSH_OP_SET || op->op == FSH_OP_CAST)
            return cast(job, op, operands, error);
        return pointwise(job, op, operands, read_pointwise, error);
    case FSH_FULL:
        return cast(job, op, operands, error);
    case FSH_BROADCAST:
    case FSH_SQUEEZE:
    case FSH_EXPAND:
    case FSH_RESHAPE:
    case FSH_SLICE:
        return view(job, op, operands, error);
    case FSH_GATHER:
    case FSH_INDEX_SELECT:
        if (!store_operand(job, op, operands, 0, error) ||
            !store_operand(job, op, operands, 1, error) ||
            !check_indices(op, operands->pdata[0], operands->pdata[1], error))
            return NULL;
        break;
    case FSH_PAD:
    case FSH_CAT:
    case FSH_IOTA:
    case FSH_UNIFORM:
        break;
    case FSH_REDUCTION:
    case FSH_WELFORD:
        g_assert_not_reached();
    }
    return computed(fsh_lazy_like(fsh_result(op)), read_by_element, op, operands);
}
