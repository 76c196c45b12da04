#include "auto/analysis/survey.h"

#include "auto/analysis/groups.h"
#include "ir/layout.h"
#include "schedule/state.h"

static int64_t count_elements(const FshTransfer *transfer)
{
    const FshOp *reader = transfer->is_direct ? transfer->consumers.items[0] : NULL;
    bool follows_reader = reader && reader->kind != FSH_PAD && !fsh_op_has(reader, FSH_REDUCES);
    return fsh_element_count(follows_reader ? fsh_result(reader) : transfer->tensor);
}

static FshTransfer *add_transfer(FshAutoPlan *plan, FshFusionGroup *group, FshTransfer transfer)
{
    transfer.elements = count_elements(&transfer);
    FSH_PUSH(plan->arena, group->transfers,
             fsh_arena_copy(plan->arena, &transfer, sizeof transfer));
    return FSH_LAST(group->transfers);
}

/* The loads of one tensor lie together at the end of the group's list. */
static void add_load(FshAutoPlan *plan, FshFusionGroup *group, FshTensor *tensor, FshOp *consumer)
{
    FshTransfer read = fsh_read_by(plan, tensor, consumer);
    for (int i = group->transfers.count - 1; i >= 0 && !read.is_direct; i--) {
        FshTransfer *load = group->transfers.items[i];
        if (load->tensor != tensor)
            break;
        if (!fsh_settle_iter_dims(&plan->iter_space, fsh_match_reads(plan, &read, load, NULL)))
            continue;
        FSH_PUSH(plan->arena, load->consumers, consumer);
        for (int at = 0; at < read.iter_dims.count; at++)
            if (!load->iter_dims.items[at])
                load->iter_dims.items[at] = read.iter_dims.items[at];
        return;
    }
    add_transfer(plan, group, read);
}

static void find_transfers(FshAutoPlan *plan, FshTensor *tensor)
{
    FshFusionGroup *own_group =
        tensor->definition ? fsh_fusion_group_of(plan, tensor->definition) : NULL;
    FshTransfer store = {.tensor = tensor, .memory = tensor, .is_store = true};
    bool is_stored = tensor->is_output;
    FSH_EACH (consumer, fsh_dataflow(plan->fusion)->consumers[tensor->id]) {
        FshOp *op = consumer->definition;
        FshFusionGroup *reader = fsh_fusion_group_of(plan, op);
        if (consumer != fsh_result(op))
            continue;
        if (reader == own_group)
            FSH_PUSH(plan->arena, store.consumers, op);
        else
            add_load(plan, reader, tensor, op);
        is_stored |= reader != own_group;
    }
    if (!own_group || !is_stored)
        return;
    store.iter_dims = fsh_iter_dims_of(plan, tensor->logical);
    for (int i = 0; i < store.iter_dims.count; i++)
        if (tensor->logical.items[i]->kind == FSH_AXIS_REDUCTION)
            store.iter_dims.items[i] = NULL;
    add_transfer(plan, own_group, store);
}

FshTransferList *fsh_index_loads(FshAutoPlan *plan)
{
    FshTransferList *loads =
        FSH_NEW_ARRAY(plan->arena, FshTransferList, plan->fusion->tensors.count);
    FSH_EACH (group, plan->groups)
        FSH_EACH (load, group->transfers)
            if (!load->is_store)
                FSH_PUSH(plan->arena, loads[load->tensor->id], load);
    return loads;
}

/* NULL for a tensor that the fusion makes, which has neither gaps nor an offset. */
static const FshLayout *input_layout(FshAutoPlan *plan, const FshTensor *tensor)
{
    return tensor && tensor->is_input ? fsh_layout_new(plan->arena, tensor) : NULL;
}

FshIterDimList fsh_laid_out_iter_dims(FshAutoPlan *plan, const FshTransfer *transfer)
{
    FshIterDimList laid_out = {0};
    const FshLayout *layout = input_layout(plan, transfer->tensor);
    FshAxisList axes = layout ? layout->axes : transfer->tensor->allocation;
    FSH_EACH (axis, axes) {
        int at = fsh_axis_position(transfer->tensor->logical, axis);
        if (axis->kind == FSH_AXIS_ITERATION)
            FSH_PUSH(plan->arena, laid_out,
                     at < 0 ? NULL : fsh_resolve_iter_dim(transfer->iter_dims.items[at]));
    }
    return laid_out;
}

FshIterDimList fsh_order_ending_in(FshAutoPlan *plan, FshIterDimList dimensions,
                                   FshIterDimList inner)
{
    FshIterDimList order =
        FSH_SELECT(plan->arena, dimension, dimensions, !FSH_HAS(inner, dimension));
    FSH_PUSH_ALL(plan->arena, order, inner);
    return order;
}

FshIterDimList fsh_memory_order(FshAutoPlan *plan, const FshFusionGroup *group,
                                const FshTransfer *transfer)
{
    return fsh_order_ending_in(
        plan, group->dimensions,
        fsh_dimensions_of(&plan->iter_space, fsh_laid_out_iter_dims(plan, transfer), false));
}

/* The resize by which a direct read sees this logical axis, or NULL. */
static const FshTransform *resize_of(FshAutoPlan *plan, const FshTransfer *transfer,
                                     const FshAxis *axis)
{
    if (!fsh_resizer(transfer))
        return NULL;
    int dim = fsh_axis_position(fsh_visible_axes(plan->arena, transfer->tensor), axis);
    return fsh_result(transfer->consumers.items[0])->logical.items[dim]->definition;
}

FshIterDigit fsh_address_digit(FshAutoPlan *plan, const FshTransfer *transfer)
{
    const FshTensor *tensor = transfer->tensor;
    FshIterDigit address = {1, 1, true};
    const FshLayout *layout = input_layout(plan, tensor);
    const FshLayout *storage = layout ? layout : input_layout(plan, tensor->aliased_input);
    FshAxisList axes = layout ? layout->axes : tensor->allocation;
    int64_t alignment = storage ? storage->offset : 0;
    for (int i = axes.count - 1; i >= 0; i--) {
        const FshAxis *axis = axes.items[i];
        if (axis->kind == FSH_AXIS_REDUCTION)
            continue;
        int at = fsh_axis_position(tensor->logical, axis);
        const FshTransform *resize = at < 0 ? NULL : resize_of(plan, transfer, axis);
        if (axis->kind == FSH_AXIS_BROADCAST && !resize)
            continue;
        bool has_gap = layout && layout->has_gap[i];
        if (has_gap)
            alignment = fsh_common_divisor(alignment, layout->allocation_strides[i]);
        /* A vector that straddles rows would need lowering to see through the resize of an outer
         * axis. */
        if (at < 0 || has_gap || !transfer->iter_dims.items[at] ||
            axis->kind == FSH_AXIS_BROADCAST || (resize && address.span > 1))
            address.is_whole = false;
        if (!address.is_whole)
            continue;
        if (resize) {
            int64_t step = fsh_common_divisor(fsh_size(resize->left), fsh_size(axis->extent));
            alignment = fsh_common_divisor(alignment, step);
        }
        address = fsh_join_digits(
            fsh_iter_digit_of(&plan->iter_space, transfer->iter_dims.items[at]), address);
        address.is_whole &= !resize;
    }
    address.span = fsh_common_divisor(address.span, alignment);
    return address;
}

bool fsh_is_full(FshAutoPlan *plan, const FshFusionGroup *group, const FshTransfer *transfer)
{
    FshIterDimList real = fsh_real_iter_dims(plan, transfer->tensor->logical, transfer->iter_dims);
    return fsh_dimensions_of(&plan->iter_space, real, true).count == group->dimensions.count;
}

/* A pointwise group or a product follows its largest store, and a reduction its largest load. */
static void choose_order(FshAutoPlan *plan, FshFusionGroup *group)
{
    bool follows_stores = fsh_is_pointwise(group) || group->product;
    const FshTransfer *largest = NULL;
    FSH_EACH (transfer, group->transfers) {
        if (follows_stores && !transfer->is_store)
            continue;
        if (!largest || fsh_transfer_bytes(transfer) > fsh_transfer_bytes(largest))
            largest = transfer;
    }
    if (largest)
        group->dimensions = fsh_memory_order(plan, group, largest);
}

bool fsh_has_row(FshAutoPlan *plan, FshAxisList axes, FshIterDimList iter_dims)
{
    FshIterDimList real = fsh_real_iter_dims(plan, axes, iter_dims);
    return fsh_with_role(plan, fsh_dimensions_of(&plan->iter_space, real, false), FSH_REDUCED)
        .count;
}

/* An op's phase is the number of row reductions that must finish, one after another, before it. */
typedef struct {
    FshAutoPlan *plan;
    FshFusionGroup *group;
    int *phases;  /* by op id */
    int *changes; /* in the bytes kept, at each phase */
} Phases;

/* Whether the consumers span a reduction, and so make a buffer of what they read. */
static bool count_buffer(Phases *phases, FshOpList consumers, FshDType dtype)
{
    int first = G_MAXINT;
    int last = 0;
    FSH_EACH (op, consumers) {
        first = MIN(first, phases->phases[op->id]);
        last = MAX(last, phases->phases[op->id]);
    }
    if (first >= last)
        return false;
    phases->changes[first] += fsh_dtype_bytes(dtype);
    phases->changes[last] -= fsh_dtype_bytes(dtype);
    phases->group->total_bytes += fsh_dtype_bytes(dtype);
    return true;
}

static FshOpList consumers_within(FshAutoPlan *plan, const FshFusionGroup *group,
                                  const FshTensor *tensor)
{
    FshOpList ops = {0};
    FSH_EACH (consumer, fsh_dataflow(plan->fusion)->consumers[tensor->id])
        if (fsh_fusion_group_of(plan, consumer->definition) == group)
            FSH_PUSH(plan->arena, ops, consumer->definition);
    return ops;
}

static void find_buffers(Phases phases)
{
    FshAutoPlan *plan = phases.plan;
    FshFusionGroup *group = phases.group;
    FSH_EACH (op, group->ops) {
        FSH_EACH (operand, op->operands) {
            const FshOp *source = operand.tensor ? operand.tensor->definition : NULL;
            if (source && fsh_fusion_group_of(plan, source) == group)
                phases.phases[op->id] =
                    MAX(phases.phases[op->id],
                        phases.phases[source->id] + fsh_op_has(source, FSH_REDUCES));
        }
    }
    FSH_EACH (op, group->ops) {
        const FshTensor *result = fsh_result(op);
        if (!fsh_has_row(plan, result->root, fsh_iter_dims_of(plan, result->root)))
            continue;
        group->is_persistent |= phases.phases[op->id] > 0;
        if (!fsh_op_has(op, FSH_REDUCES))
            count_buffer(&phases, consumers_within(plan, group, result), result->dtype);
    }
    FSH_EACH (load, group->transfers)
        if (!load->is_store && fsh_has_row(plan, load->tensor->logical, load->iter_dims))
            load->is_kept = count_buffer(&phases, load->consumers, load->tensor->dtype);
    for (int phase = 0, live = 0; phase < group->ops.count; phase++) {
        live += phases.changes[phase];
        group->persistent_bytes = MAX(group->persistent_bytes, live);
    }
}

void fsh_survey(FshAutoPlan *plan)
{
    FSH_EACH (tensor, fsh_dataflow(plan->fusion)->tensors)
        find_transfers(plan, tensor);
    int *phases = FSH_NEW_ARRAY(plan->arena, int, plan->fusion->ops.count);
    FSH_EACH (group, plan->groups) {
        choose_order(plan, group);
        if (fsh_has_role(group, FSH_REDUCED))
            find_buffers((Phases){plan, group, phases,
                                  FSH_NEW_ARRAY(plan->arena, int, group->ops.count + 1)});
    }
}
