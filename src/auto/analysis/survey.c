#include "auto/analysis/survey.h"

#include "auto/analysis/groups.h"
#include "ir/fold.h"
#include "ir/layout.h"
#include "schedule/state.h"

/* A fold may repeat the elements of a source this often, and it still counts as full. */
enum { FOLDED_FRACTION = 8 };

static int64_t count_elements(const FshTransfer *transfer)
{
    const FshOp *reader = transfer->is_direct ? transfer->consumers.items[0] : NULL;
    if (reader && reader->kind == FSH_FOLD)
        return MIN(fsh_element_count(fsh_result(reader)), fsh_element_count(transfer->tensor));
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
        if (group->has_long_rows &&
            plan->passes[consumer->id] != plan->passes[load->consumers.items[0]->id]) {
            read.is_kept = load->is_kept =
                !load->is_direct && fsh_is_full(plan, group, load) &&
                fsh_settle_iter_dims(&plan->iter_space, fsh_match_reads(plan, &read, load, NULL));
            continue;
        }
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
        int64_t period = fsh_rotation_period(plan, tensor, op);
        if (period) {
            FSH_PUSH(plan->arena, reader->rotations, op);
            reader->period = fsh_common_divisor(reader->period, period);
        }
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

/* If a direct read sees this logical axis moved, what its vectors must divide; else -1. */
static int64_t period_of(FshAutoPlan *plan, const FshTransfer *transfer, const FshAxis *axis)
{
    const FshOp *reader = fsh_resizer(transfer);
    if (!reader)
        return -1;
    int dim = fsh_axis_position(fsh_visible_axes(plan->arena, transfer->tensor), axis);
    if (reader->kind == FSH_FOLD)
        return axis->kind == FSH_AXIS_BROADCAST
                   ? -1
                   : fsh_agreed_course(reader, transfer->tensor, dim).period;
    const FshTransform *resize = fsh_result(reader)->logical.items[dim]->definition;
    return resize ? fsh_common_divisor(ABS(fsh_size(resize->left)), fsh_size(axis->extent)) : -1;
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
        int64_t period = at < 0 ? -1 : period_of(plan, transfer, axis);
        bool is_moved = period >= 0;
        if (axis->kind == FSH_AXIS_BROADCAST && !is_moved)
            continue;
        bool has_gap = layout && layout->has_gap[i];
        if (has_gap)
            alignment = fsh_common_divisor(alignment, layout->allocation_strides[i]);
        /* A vector that straddles rows would need lowering to see through the resize of an outer
         * axis. */
        if (at < 0 || has_gap || !transfer->iter_dims.items[at] ||
            axis->kind == FSH_AXIS_BROADCAST || (is_moved && address.span > 1))
            address.is_whole = false;
        if (!address.is_whole)
            continue;
        if (is_moved)
            alignment = fsh_common_divisor(alignment, period);
        address = fsh_join_digits(
            fsh_iter_digit_of(&plan->iter_space, transfer->iter_dims.items[at]), address);
        address.is_whole &= !is_moved;
    }
    address.span = fsh_common_divisor(address.span, alignment);
    return address;
}

bool fsh_is_full(FshAutoPlan *plan, const FshFusionGroup *group, const FshTransfer *transfer)
{
    if (fsh_resizer(transfer) && fsh_resizer(transfer)->kind == FSH_FOLD)
        return transfer->elements >= fsh_space_size(group->dimensions) / FOLDED_FRACTION;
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

static FshOpList consumers_within(FshAutoPlan *plan, const FshFusionGroup *group,
                                  const FshTensor *tensor)
{
    FshOpList ops = {0};
    FSH_EACH (consumer, fsh_dataflow(plan->fusion)->consumers[tensor->id])
        if (fsh_fusion_group_of(plan, consumer->definition) == group)
            FSH_PUSH(plan->arena, ops, consumer->definition);
    return ops;
}

/* A reduction runs as early as it can, and any other op in the pass of its first consumer. */
static void number_passes(FshAutoPlan *plan, FshFusionGroup *group)
{
    int *passes = plan->passes;
    FSH_EACH (op, group->ops) {
        FSH_EACH (operand, op->operands) {
            const FshOp *source = operand.tensor ? operand.tensor->definition : NULL;
            if (source && fsh_fusion_group_of(plan, source) == group)
                passes[op->id] =
                    MAX(passes[op->id], passes[source->id] + fsh_op_has(source, FSH_REDUCES));
        }
        FshAxisList root = fsh_result(op)->root;
        group->is_persistent |=
            passes[op->id] > 0 && fsh_has_row(plan, root, fsh_iter_dims_of(plan, root));
        group->has_long_rows |= fsh_constraints(plan, op) & FSH_LONG_ROWS;
    }
    group->has_long_rows &= group->is_persistent;
    for (int at = group->ops.count - 1; at >= 0; at--) {
        const FshOp *op = group->ops.items[at];
        FshOpList consumers = consumers_within(plan, group, fsh_result(op));
        if (fsh_op_has(op, FSH_REDUCES) || !consumers.count)
            continue;
        passes[op->id] = G_MAXINT;
        FSH_EACH (consumer, consumers)
            passes[op->id] = MIN(passes[op->id], passes[consumer->id]);
    }
}

/* Consumers in several passes make a buffer of what they read. `changes` counts the bytes that
 * begin and cease to be kept, at each pass. */
static void count_buffer(const FshAutoPlan *plan, FshFusionGroup *group, FshOpList consumers,
                         FshDType dtype, int *changes)
{
    int first = G_MAXINT;
    int last = 0;
    FSH_EACH (op, consumers) {
        first = MIN(first, plan->passes[op->id]);
        last = MAX(last, plan->passes[op->id]);
    }
    if (first >= last)
        return;
    changes[first] += fsh_dtype_bytes(dtype);
    changes[last] -= fsh_dtype_bytes(dtype);
    group->total_bytes += fsh_dtype_bytes(dtype);
}

static void find_buffers(FshAutoPlan *plan, FshFusionGroup *group)
{
    int *changes = FSH_NEW_ARRAY(plan->arena, int, group->ops.count + 1);
    FSH_EACH (op, group->ops) {
        const FshTensor *result = fsh_result(op);
        if (!fsh_op_has(op, FSH_REDUCES) &&
            fsh_has_row(plan, result->root, fsh_iter_dims_of(plan, result->root)))
            count_buffer(plan, group, consumers_within(plan, group, result), result->dtype,
                         changes);
    }
    FSH_EACH (load, group->transfers)
        if (!load->is_store && fsh_has_row(plan, load->tensor->logical, load->iter_dims))
            count_buffer(plan, group, load->consumers, load->tensor->dtype, changes);
    for (int pass = 0, live = 0; pass < group->ops.count; pass++) {
        live += changes[pass];
        group->persistent_bytes = MAX(group->persistent_bytes, live);
    }
}

void fsh_survey(FshAutoPlan *plan)
{
    plan->passes = FSH_NEW_ARRAY(plan->arena, int, plan->fusion->ops.count);
    FSH_EACH (group, plan->groups)
        if (fsh_has_role(group, FSH_REDUCED))
            number_passes(plan, group);
    FSH_EACH (tensor, fsh_dataflow(plan->fusion)->tensors)
        find_transfers(plan, tensor);
    FSH_EACH (group, plan->groups) {
        choose_order(plan, group);
        if (fsh_has_role(group, FSH_REDUCED))
            find_buffers(plan, group);
    }
}
