#include "idmodel/parallel_dims.h"

#include "idmodel/extents.h"
#include "idmodel/parallel_types.h"

/* Extents deeper than this are compared as they are written. */
enum { DEEPEST_NORMAL_FORM = 8 };

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    FshScalarPool *pool;
    FshParallelDims *dims;
    GHashTable *seen[FSH_PARALLEL_TYPE_COUNT]; /* normal forms */
    bool has_loop[FSH_PARALLEL_TYPE_COUNT];    /* of more than one trip, in a computed tensor */
    bool is_padded;
    int64_t padded_size;
    bool has_warp_reduction;
    bool has_warp_welford;
    bool is_one_warp;
} Builder;

static const FshScalar *normal_form(const Builder *builder, const FshScalar *scalar, int depth);

static void gather_terms(const Builder *builder, FshOperator op, const FshScalar *scalar, int depth,
                         FshScalarList *terms)
{
    if (scalar->kind == FSH_SCALAR_OPERATION && scalar->op == op && depth < DEEPEST_NORMAL_FORM) {
        gather_terms(builder, op, scalar->operands[0], depth + 1, terms);
        gather_terms(builder, op, scalar->operands[1], depth + 1, terms);
    } else {
        FSH_PUSH(builder->arena, *terms, normal_form(builder, scalar, depth));
    }
}

static int constants_first(const void *left, const void *right)
{
    const FshScalar *a = *(const FshScalar *const *)left;
    const FshScalar *b = *(const FshScalar *const *)right;
    return a->is_constant != b->is_constant ? b->is_constant - a->is_constant : a->id - b->id;
}

/* Sums and products with their terms sorted and their constants folded: M * N is N * M. */
static const FshScalar *normal_form(const Builder *builder, const FshScalar *scalar, int depth)
{
    if (scalar->kind != FSH_SCALAR_OPERATION || depth >= DEEPEST_NORMAL_FORM)
        return scalar;
    if (scalar->op != FSH_OP_ADD && scalar->op != FSH_OP_MUL) {
        const FshScalar *operands[G_N_ELEMENTS(scalar->operands)] = {0};
        for (size_t i = 0; i < G_N_ELEMENTS(operands) && scalar->operands[i]; i++)
            operands[i] = normal_form(builder, scalar->operands[i], depth + 1);
        return fsh_scalar_apply(builder->pool, scalar->op, operands, scalar->value.dtype);
    }
    FshScalarList terms = {0};
    gather_terms(builder, scalar->op, scalar, depth, &terms);
    qsort(terms.items, (size_t)terms.count, sizeof(const FshScalar *), constants_first);
    const FshScalar *result = terms.items[0];
    for (int i = 1; i < terms.count; i++)
        result = fsh_scalar_binary(builder->pool, scalar->op, result, terms.items[i]);
    return result;
}

static const FshScalar *extent_of(const Builder *builder, const FshAxis *axis)
{
    return fsh_unified_extent(builder->model, axis->extent);
}

static void bind_axis(Builder *builder, FshParallelType type, FshAxis *axis)
{
    if (!axis || fsh_is_broadcast(axis))
        return;
    if (!builder->seen[type])
        builder->seen[type] = fsh_arena_table(builder->arena, NULL, NULL);
    const FshScalar *extent = extent_of(builder, axis);
    if (g_hash_table_contains(builder->seen[type], extent))
        return;
    bool is_new = g_hash_table_add(builder->seen[type], (void *)normal_form(builder, extent, 0));
    g_hash_table_add(builder->seen[type], (void *)extent);
    if (is_new)
        FSH_PUSH(builder->arena, builder->dims->types[type].axes, axis);
}

static bool reduces_by_warps(const Builder *builder, const FshTensor *tensor, FshOpKind kind)
{
    const FshOp *op = tensor->definition;
    if (!op || op->kind != kind || tensor->memory != FSH_LOCAL ||
        op->operands.items[0].tensor->memory != FSH_LOCAL)
        return false;
    bool fills_warps = false;
    FSH_EACH (axis, tensor->loop) {
        FshParallelType type = fsh_spread_parallel_type(builder->model, axis);
        if (axis->kind != FSH_AXIS_REDUCTION || !fsh_is_thread_type(type))
            continue;
        if (type != FSH_TIDX)
            return false;
        fills_warps = axis->is_warp_padded ||
                      (axis->extent->is_constant && fsh_size(axis->extent) % FSH_WARP_SIZE == 0);
    }
    return fills_warps;
}

static void note_padding(Builder *builder, const FshTensor *tensor)
{
    builder->has_warp_reduction |= reduces_by_warps(builder, tensor, FSH_REDUCTION);
    builder->has_warp_welford |= reduces_by_warps(builder, tensor, FSH_WELFORD);
    FSH_EACH (axis, tensor->loop) {
        if (axis->parallel != FSH_TIDX)
            continue;
        builder->is_padded |= axis->is_warp_padded;
        builder->padded_size = MAX(builder->padded_size, axis->warp_padded_size);
        builder->is_one_warp |=
            (axis->is_warp_padded && axis->warp_padded_size == FSH_WARP_SIZE) ||
            (axis->extent->is_constant && fsh_size(axis->extent) == FSH_WARP_SIZE);
    }
}

static void add_tensor(Builder *builder, const FshTensor *tensor)
{
    FSH_EACH (axis, builder->model->tensor_axes[tensor->id]) {
        FshParallelType type = fsh_spread_parallel_type(builder->model, axis);
        if (!fsh_is_hardware_type(type))
            continue;
        if (fsh_axis_position(tensor->loop, axis) >= 0) {
            FshAxis *promoted = fsh_promotion(builder->model, axis);
            const FshAxis *loop = promoted ? promoted : axis;
            bind_axis(builder, type, promoted);
            builder->has_loop[type] |= !tensor->is_input && !fsh_is_broadcast(loop) &&
                                       !fsh_is_literal(extent_of(builder, loop), 1);
        }
        bind_axis(builder, type, axis);
    }
    note_padding(builder, tensor);
}

/* The constants fold into one. */
static const FshScalar *largest_extent(const Builder *builder, FshAxisList axes)
{
    const FshScalar *largest[2] = {NULL, NULL};
    FSH_EACH (axis, axes) {
        const FshScalar *extent = extent_of(builder, axis);
        const FshScalar **so_far = &largest[extent->is_constant];
        *so_far =
            *so_far ? fsh_scalar_binary(builder->pool, FSH_OP_MAXIMUM, *so_far, extent) : extent;
    }
    if (largest[0] && largest[1])
        return fsh_scalar_binary(builder->pool, FSH_OP_MAXIMUM, largest[0], largest[1]);
    return largest[largest[1] != NULL];
}

static bool is_whole_warps(const Builder *builder, const FshScalar *size)
{
    const FshScalar *factor = normal_form(builder, size, 0);
    while (factor->kind == FSH_SCALAR_OPERATION && factor->op == FSH_OP_MUL)
        factor = factor->operands[0];
    return factor->is_constant && fsh_size(factor) % FSH_WARP_SIZE == 0;
}

static void pad_to_warps(const Builder *builder, FshParallelDim *dim)
{
    /* nvFuser pads no Welford, so `size` stays. But ours shuffles, and is given the width named. */
    if (builder->has_warp_welford)
        dim->fixed_width = builder->padded_size;
    dim->lacks_warp_reduction =
        builder->is_padded && !builder->has_warp_reduction && !dim->fixed_width;
    if (!dim->size || !builder->is_padded || !builder->has_warp_reduction ||
        is_whole_warps(builder, dim->size))
        return;
    const FshScalar *warp = fsh_integer(builder->pool, FSH_WARP_SIZE);
    dim->is_warp_padded = true;
    dim->fixed_width = builder->padded_size;
    /* nvFuser takes one warp on trust, even if the bound sizes need more threads. */
    if (builder->is_one_warp && fsh_size(dim->size) <= FSH_WARP_SIZE)
        dim->size = warp;
    else
        dim->size = fsh_scalar_binary(
            builder->pool, FSH_OP_MUL,
            fsh_scalar_binary(builder->pool, FSH_OP_CEIL_DIV, dim->size, warp), warp);
}

/* An empty dimension cannot be launched: one thread goes, and finds nothing to do. */
static const FshScalar *launched_size(const Builder *builder, FshParallelType type)
{
    const FshParallelDim *dim = &builder->dims->types[type];
    const FshScalar *size = builder->has_loop[type] && fsh_size(dim->size) > 0
                                ? fsh_unified_extent(builder->model, dim->size)
                                : fsh_integer(builder->pool, 1);
    return dim->fixed_width >= fsh_size(size) ? fsh_integer(builder->pool, dim->fixed_width) : size;
}

static bool is_in_segment(const FshTensor *tensor, int segment)
{
    if (!tensor->is_input)
        return tensor->segment == segment;
    return FSH_ANY(use, tensor->uses, use->outputs.items[0]->segment == segment);
}

FshParallelDims *fsh_parallel_dims(FshArena *arena, const FshIdModel *model, int segment)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshParallelDims *dims = FSH_NEW(arena, FshParallelDims);
    Builder builder = {
        .arena = scratch, .model = model, .pool = model->fusion->scalars, .dims = dims};
    FSH_EACH (tensor, model->tensors)
        if (is_in_segment(tensor, segment))
            add_tensor(&builder, tensor);

    for (int type = 0; type < FSH_PARALLEL_TYPE_COUNT; type++) {
        FshParallelDim *dim = &dims->types[type];
        dim->axes = FSH_COPY_LIST(arena, dim->axes);
        dim->size = largest_extent(&builder, dim->axes);
        if (type == FSH_TIDX)
            pad_to_warps(&builder, dim);
        dim->launched = launched_size(&builder, type);
        FSH_EACH (axis, dim->axes)
            if (extent_of(&builder, axis) != dim->size)
                FSH_PUSH(arena, dim->inexact_axes, axis);
        dim->is_exact = dim->size && !dim->is_warp_padded && dim->inexact_axes.count == 0;
    }
    return dims;
}
