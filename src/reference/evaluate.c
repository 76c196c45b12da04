/* Every operation but the reductions. Layout operations only change strides; the others become
 * lazy arrays, which are computed when they are read. */
#include "reference/evaluate.h"

#include <math.h>

#include "ir/arithmetic.h"
#include "reference/fast_math.h"
#include "reference/pointwise.h"
#include "reference/scan.h"

/* How far a slice or a pad moves the elements along an axis. */
static int64_t shift_along(const FshOp *op, int axis)
{
    const FshTransform *resize = fsh_result(op)->logical.items[axis]->definition;
    return resize ? fsh_size(resize->left) : 0;
}

static void read_cast(const FshLazyArray *lazy, const FshRun *run, FshEstimates *results)
{
    FshEstimates operand;
    fsh_lazy_read(fsh_lazy_operand(lazy, 0), run, &operand);
    fsh_cast_run(&operand, run->count, fsh_operand_dtype(lazy->op->operands.items[0]),
                 fsh_result(lazy->op)->dtype, results);
}

static void read_pointwise(const FshLazyArray *lazy, const FshRun *run, FshEstimates *results)
{
    FshEstimates read[3];
    const FshEstimates *operands[] = {&read[0], &read[1], &read[2]};
    int arity = lazy->op->operands.count;
    g_assert(arity <= 3);
    for (int i = 0; i < arity; i++) {
        if (i > 0 && fsh_lazy_operand(lazy, i) == fsh_lazy_operand(lazy, 0))
            operands[i] = operands[0];
        else
            fsh_lazy_read(fsh_lazy_operand(lazy, i), run, &read[i]);
    }
    FshDType dtype = fsh_operand_dtype(lazy->op->operands.items[arity - 1]);
    fsh_apply_to_run(lazy->op->op, dtype, operands, run->count, results);
    if (lazy->has_fast_math)
        fsh_allow_for_fast_math(lazy->op->op, dtype, operands, run->count, results);
}

/* Any coordinate may be given where nothing changes, and is 0 here. */
static FshRun own_run(const FshLazyArray *lazy, const FshRun *given)
{
    FshRun run = *given;
    for (int axis = 0; axis < lazy->rank; axis++)
        run.at[axis] = lazy->strides[axis] ? run.at[axis] : 0;
    return run;
}

/* Reads elements `first` to `end` of a run. */
static void read_part(const FshLazyArray *lazy, FshRun run, int first, int end,
                      FshEstimates *results)
{
    FshEstimates part;
    run.at[run.axis] += first;
    run.count = end - first;
    fsh_lazy_read(lazy, &run, &part);
    memcpy(results->real + first, part.real, sizeof(double) * (size_t)run.count);
    memcpy(results->radius + first, part.radius, sizeof(double) * (size_t)run.count);
}

static void read_pad(const FshLazyArray *lazy, const FshRun *given, FshEstimates *results)
{
    const FshLazyArray *inside = fsh_lazy_operand(lazy, 0);
    FshRun run = own_run(lazy, given);
    int64_t first = 0;
    int64_t end = run.count;
    for (int axis = 0; axis < lazy->rank; axis++) {
        int64_t at = run.at[axis] -= shift_along(lazy->op, axis);
        if (axis == run.axis) {
            first = MAX(first, -at);
            end = MIN(end, inside->shape[axis] - at);
        } else if (at < 0 || at >= inside->shape[axis]) {
            end = 0;
        }
    }
    if (end - first < run.count)
        fsh_fill_estimates(results, run.count,
                           fsh_estimate_cast(fsh_lazy_element(fsh_lazy_operand(lazy, 1), run.at),
                                             fsh_operand_dtype(lazy->op->operands.items[1]),
                                             fsh_result(lazy->op)->dtype));
    if (first < end)
        read_part(inside, run, (int)first, (int)end, results);
}

static int part_at(const FshOp *cat, int64_t at)
{
    int low = 0;
    for (int high = cat->starts.count; high - low > 1;) {
        int middle = (low + high) / 2;
        if (fsh_size(cat->starts.items[middle]) <= at)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void read_cat(const FshLazyArray *lazy, const FshRun *given, FshEstimates *results)
{
    const FshOp *op = lazy->op;
    FshRun run = own_run(lazy, given);
    for (int first = 0, end; first < run.count; first = end) {
        int part = part_at(op, run.at[op->dim] + first);
        end = run.count;
        if (run.axis == op->dim && part + 1 < op->starts.count)
            end = (int)MIN(end, fsh_size(op->starts.items[part + 1]) - run.at[op->dim]);
        read_part(fsh_lazy_operand(lazy, part), run, first, end, results);
    }
}

static FshEstimate lookup_element(const FshLazyArray *lazy, int64_t *at)
{
    const FshLazyArray *table = fsh_lazy_operand(lazy, 0);
    FshEstimate index = fsh_lazy_element(fsh_lazy_operand(lazy, 1), at);
    /* Indices that are fetched on demand have not been checked. */
    if (index.integer < 0 || index.integer >= table->shape[lazy->op->dim])
        return (FshEstimate){.radius = INFINITY};
    at[lazy->op->dim] = index.integer;
    FshEstimate element = fsh_lazy_element(table, at);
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

static void read_by_element(const FshLazyArray *lazy, const FshRun *run, FshEstimates *results)
{
    static FshEstimate (*const readers[])(const FshLazyArray *lazy, int64_t *at) = {
        [FSH_IOTA] = iota_element,
        [FSH_UNIFORM] = uniform_element,
        [FSH_GATHER] = lookup_element,
        [FSH_INDEX_SELECT] = lookup_element,
    };
    for (int i = 0; i < run->count; i++) {
        int64_t at[FSH_MAX_RANK];
        for (int axis = 0; axis < lazy->rank; axis++)
            at[axis] = lazy->strides[axis] ? run->at[axis] + (axis == run->axis ? i : 0) : 0;
        fsh_set_estimate(results, i, readers[lazy->op->kind](lazy, at));
    }
}

static int own_cost(FshRunReader compute, const FshOp *op)
{
    enum { A_CAST = 3, ONE_BY_ONE = 30 };
    if (compute == read_pointwise)
        return fsh_operator_cost(op->op, fsh_operand_dtype(FSH_LAST(op->operands)));
    return compute == read_by_element ? ONE_BY_ONE : compute == read_cast ? A_CAST : 1;
}

static FshLazyArray *computed(FshLazyArray *lazy, FshRunReader compute, const FshOp *op,
                              GPtrArray *operands)
{
    lazy->compute = compute;
    lazy->op = op;
    lazy->operands = g_ptr_array_ref(operands);
    int64_t cost = own_cost(compute, op);
    for (guint i = 0; i < operands->len; i++) {
        const FshLazyArray *operand = fsh_lazy_operand(lazy, (int)i);
        lazy->depth = MAX(lazy->depth, operand->depth + 1);
        cost += operand->cost + 1;
    }
    lazy->cost = (int)MIN(cost, INT32_MAX / 2);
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
    lazy->has_fast_math = job->has_fast_math;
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
    lazy->fetch = source->fetch;
    lazy->depth = source->depth;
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
            (job->extent == FSH_WHOLE_TENSORS &&
             !check_indices(op, operands->pdata[0], operands->pdata[1], error)))
            return NULL;
        break;
    case FSH_PAD:
    case FSH_CAT:
        return computed(fsh_lazy_like(fsh_result(op)), op->kind == FSH_PAD ? read_pad : read_cat,
                        op, operands);
    case FSH_SCAN:
        return fsh_evaluate_scan(job, op, operands, error);
    case FSH_IOTA:
    case FSH_UNIFORM:
        break;
    case FSH_REDUCTION:
    case FSH_WELFORD:
    case FSH_FOLD:
    case FSH_ONLINE:
        g_assert_not_reached();
    }
    return computed(fsh_lazy_like(fsh_result(op)), read_by_element, op, operands);
}
