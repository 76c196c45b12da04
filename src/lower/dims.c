#include "lower/dims.h"

#include "lower/diagnose.h"
#include "lower/traversal_search.h"
#include "schedule/state.h"

static FshAxisVerdict judge(const FshStorage *storage, FshMemory memory, int position)
{
    const FshTensor *tensor = storage->plan->tensor;
    const FshLoop *loop = storage->plan->loops[position];
    FshAxisKind kind = tensor->loop.items[position]->kind;
    if (kind != FSH_AXIS_ITERATION)
        return kind == FSH_AXIS_REDUCTION ? FSH_AXIS_REDUCED : FSH_AXIS_IS_BROADCAST;
    if ((fsh_is_block_type(loop->type) && memory != FSH_GLOBAL) ||
        (fsh_is_thread_type(loop->type) && memory == FSH_LOCAL))
        return FSH_AXIS_PARTITIONED;
    if (position < storage->position && !fsh_is_hardware_type(loop->type))
        return FSH_AXIS_INLINED;
    if (loop->index->kind == FSH_SYM_INDEX_ZERO)
        return FSH_AXIS_IS_UNIT;
    if (position < storage->position)
        return FSH_AXIS_KEPT_FOR_THREADS;
    return position < tensor->compute_at ? FSH_AXIS_KEPT_FOR_UNROLL : FSH_AXIS_KEPT;
}

/* Puts a transform's outputs in the place of its rightmost input, or the other way round. */
static void replace_axes(FshArena *arena, FshAxisList *axes, FshAxis *const *old,
                         FshAxis *const *new)
{
    int place =
        MAX(fsh_axis_position(*axes, old[0]), old[1] ? fsh_axis_position(*axes, old[1]) : -1);
    FshAxisList replaced = {0};
    for (int i = 0; i < axes->count; i++) {
        if (axes->items[i] != old[0] && axes->items[i] != old[1])
            FSH_PUSH(arena, replaced, axes->items[i]);
        for (int k = 0; i == place && k < 2 && new[k]; k++)
            FSH_PUSH(arena, replaced, new[k]);
    }
    *axes = replaced;
}

/* The loop axes in the order of the memory that they come from. */
static FshAxisList loops_in_memory_order(FshArena *arena, const FshTensor *tensor)
{
    FshAxisList axes = tensor->allocation;
    FshTransformList back = fsh_transforms_between(arena, tensor->logical, tensor->allocation);
    for (int i = back.count - 1; i >= 0; i--)
        replace_axes(arena, &axes, back.items[i]->outputs, back.items[i]->inputs);
    FshTransformList forth = fsh_transforms_between(arena, tensor->logical, tensor->loop);
    FSH_EACH (transform, forth)
        replace_axes(arena, &axes, transform->inputs, transform->outputs);
    return axes;
}

static void keep_in_default_order(FshLowering *lowering, FshStorage *storage, FshMemory memory)
{
    const FshTensor *tensor = storage->plan->tensor;
    bool keeps_loop_order = !tensor->has_allocation;
    FSH_EACH (dim, storage->verdicts)
        if (fsh_verdict_keeps(dim.verdict) && fsh_axis_position(tensor->logical, dim.axis) < 0)
            keeps_loop_order = false;
    FshAxisList order =
        keeps_loop_order ? tensor->loop : loops_in_memory_order(lowering->arena, tensor);

    /* Nobody sees the order of registers, so a vector's lie side by side. */
    int *ranks = FSH_NEW_ARRAY(lowering->arena, int, storage->verdicts.count);
    FSH_EACH (dim, storage->verdicts) {
        if (!fsh_verdict_keeps(dim.verdict))
            continue;
        bool is_vector = storage->plan->loops[dim.loop_position]->type == FSH_VECTORIZE;
        int rank = memory == FSH_LOCAL && is_vector ? INT_MAX : fsh_axis_position(order, dim.axis);
        int at = storage->dims.count;
        FSH_PUSH(lowering->arena, storage->dims, dim);
        for (; at > 0 && ranks[at - 1] > rank; at--) {
            storage->dims.items[at] = storage->dims.items[at - 1];
            ranks[at] = ranks[at - 1];
        }
        storage->dims.items[at] = dim;
        ranks[at] = rank;
    }
}

/* Gives each allocation axis the verdict of the loop axis in its exact group. Returns the loop
 * positions that found no partner. */
static FshIntList match_preset(FshLowering *lowering, const FshStorage *storage,
                               FshDimList *matched)
{
    const FshValGraph *exact = fsh_kernel_graph(lowering->model, FSH_MODE_EXACT);
    const FshTensor *tensor = storage->plan->tensor;
    g_autoptr(GHashTable) by_group = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < tensor->loop.count; i++)
        g_hash_table_insert(by_group, GINT_TO_POINTER(fsh_group_of(exact, tensor->loop.items[i])),
                            &storage->verdicts.items[i]);

    bool *is_matched = FSH_NEW_ARRAY(lowering->arena, bool, tensor->loop.count);
    FSH_EACH (axis, tensor->allocation) {
        int own = fsh_axis_position(tensor->loop, axis);
        const FshDim *partner =
            own >= 0 ? &storage->verdicts.items[own]
                     : g_hash_table_lookup(by_group, GINT_TO_POINTER(fsh_group_of(exact, axis)));
        FshDim dim = {.loop_position = -1, .extent = fsh_extent(lowering, axis)};
        if (partner && !is_matched[partner->loop_position]) {
            dim = *partner;
            is_matched[partner->loop_position] = true;
        } else if (axis->kind != FSH_AXIS_ITERATION) {
            dim.verdict =
                axis->kind == FSH_AXIS_REDUCTION ? FSH_AXIS_REDUCED : FSH_AXIS_IS_BROADCAST;
        }
        dim.axis = axis;
        FSH_PUSH(lowering->arena, *matched, dim);
    }
    FshIntList unmatched = {0};
    for (int i = 0; i < tensor->loop.count; i++)
        if (!is_matched[i] && tensor->loop.items[i]->kind == FSH_AXIS_ITERATION)
            FSH_PUSH(lowering->arena, unmatched, i);
    return unmatched;
}

static bool is_bulk(const FshTensor *tensor)
{
    return FSH_ANY(axis, tensor->loop, axis->parallel == FSH_BULK);
}

static void diagnose_unmatched(FshLowering *lowering, const FshTensor *tensor, const FshAxis *axis)
{
    const FshOrigin *origin = fsh_step_origins(lowering->fusion, tensor)->allocation;
    fsh_add_diagnosis(lowering,
                      (FshDiagnosis){FSH_CAUSE_ALLOCATION_LACKS_LOOP, tensor, .axes = {axis},
                                     .origin = origin ? origin : tensor->inlined_by});
    fsh_add_mend(lowering,
                 (FshStep){FSH_STEP_SET_ALLOCATION, .tensor = tensor->name, .choice = FSH_AS_LOOP});
}

/* Padding is for the rows that the schedule laid out, however its loops cut them up later. */
static bool has_rows_to_pad(const FshStorage *storage, FshIntList unmatched)
{
    return storage->plan->tensor->padding == FSH_PADDING_AUTO &&
           FSH_ALL(position, unmatched, position >= storage->position);
}

static void try_preset(FshLowering *lowering, FshStorage *storage)
{
    const FshTensor *tensor = storage->plan->tensor;
    FshDimList matched = {0};
    FshIntList unmatched = match_preset(lowering, storage, &matched);
    bool descends = fsh_allocation_descends(lowering->arena, tensor);
    bool needs_preset = descends && (is_bulk(tensor) || storage->plan->kernel->uses_tensor_cores ||
                                     has_rows_to_pad(storage, unmatched));
    if (!descends && FSH_ANY(dim, matched, dim.loop_position < 0 && fsh_verdict_keeps(dim.verdict)))
        return;
    if (unmatched.count > 0 && (!needs_preset || storage->plan->traversal.is_promoted))
        return;
    FSH_EACH (position, unmatched) {
        if (position < storage->position &&
            !fsh_verdict_keeps(storage->verdicts.items[position].verdict)) {
            diagnose_unmatched(lowering, tensor, tensor->loop.items[position]);
            return;
        }
    }
    storage->follows_preset = true;
    storage->verdicts = matched;
    FSH_EACH (dim, matched)
        if (fsh_verdict_keeps(dim.verdict))
            FSH_PUSH(lowering->arena, storage->dims, dim);
}

void fsh_choose_dims(FshLowering *lowering, FshStorage *storage, FshMemory memory)
{
    const FshTensor *tensor = storage->plan->tensor;
    for (int i = 0; i < tensor->loop.count; i++)
        FSH_PUSH(lowering->arena, storage->verdicts,
                 (FshDim){.axis = tensor->loop.items[i],
                          .loop_position = i,
                          .verdict = judge(storage, memory, i),
                          .extent = storage->plan->loops[i]->extent});
    if (tensor->memory == FSH_SHARED && memory == FSH_SHARED && tensor->has_allocation)
        try_preset(lowering, storage);
    if (!storage->follows_preset)
        keep_in_default_order(lowering, storage, memory);
}

/* The logical axis that `axis` is a piece of, or the merge that it is a piece of. */
static const FshAxis *whole_of(const FshTensor *tensor, const FshAxis *axis)
{
    while (fsh_axis_position(tensor->logical, axis) < 0 && axis->definition &&
           axis->definition->kind == FSH_SPLIT)
        axis = axis->definition->inputs[0];
    return axis;
}

/* A row is the innermost pieces of one axis; if those are all, the innermost piece alone. */
static int first_dim_of_row(const FshStorage *storage)
{
    const FshTensor *tensor = storage->plan->tensor;
    FshDimList dims = storage->dims;
    int first = dims.count - 1;
    while (first > 0 &&
           whole_of(tensor, dims.items[first - 1].axis) == whole_of(tensor, FSH_LAST(dims).axis))
        first--;
    return first > 0 ? first : dims.count - 1;
}

const FshScalar *fsh_set_strides(FshLowering *lowering, FshStorage *storage)
{
    FshScalarPool *scalars = lowering->fusion->scalars;
    int row = storage->padding ? first_dim_of_row(storage) : -1;
    const FshScalar *span = fsh_integer(scalars, 1);
    for (int i = storage->dims.count - 1; i >= 0; i--) {
        FshDim *dim = &storage->dims.items[i];
        dim->stride = span;
        dim->has_gap = i + 1 == row;
        span = fsh_scalar_binary(scalars, FSH_OP_MUL, span, dim->extent);
        if (i == row)
            span = fsh_scalar_binary(scalars, FSH_OP_ADD, span,
                                     fsh_integer(scalars, storage->padding));
    }
    return span;
}
