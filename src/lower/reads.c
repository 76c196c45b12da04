#include "lower/reads.h"

#include "ir/pairwise.h"
#include "lower/combine.h"
#include "lower/diagnose.h"
#include "lower/fold.h"
#include "lower/nest.h"
#include "lower/resized_loops.h"
#include "lower/traversal.h"

static FshSymIndexList coordinates_read(FshLowering *lowering, const FshRead *read)
{
    const FshTensor *consumer = read->consumer->tensor;
    const FshTensor *producer = read->producer->tensor;
    FshAxisPairList pairs =
        fsh_pair_axes(lowering->arena, producer, consumer, FSH_PAIR_BROADCASTS | FSH_PAIR_INDEXED);
    FshSymIndexList coordinates = {0};
    FSH_EACH (axis, producer->logical) {
        if (axis->kind == FSH_AXIS_REDUCTION)
            continue;
        const FshSymIndex *index = fsh_sym_index_zero(read->consumer->kernel->sym_pool);
        FSH_EACH (pair, pairs)
            if (pair.producer == axis && axis->kind != FSH_AXIS_BROADCAST)
                index = read->consumer->traversal
                            .root[fsh_axis_position(consumer->root, pair.consumer)];
        FSH_PUSH(lowering->arena, coordinates, index);
    }
    return coordinates;
}

static void look_up(FshLowering *lowering, FshRead *table)
{
    const FshOp *op = table->consumer->tensor->definition;
    FshAxisList visible = fsh_visible_axes(lowering->arena, table->producer->tensor);
    if (visible.items[op->dim]->kind == FSH_AXIS_BROADCAST)
        return;
    table->lookup = fsh_sym_index_opaque(table->consumer->kernel->sym_pool, NULL);
    if (op->kind == FSH_INDEX_SELECT)
        table->lookup->a = table->consumer->traversal.root[op->dim];
    g_assert(table->coordinates.count > 0);
    table->coordinates.items[op->dim] = table->lookup;
}

void fsh_find_coordinates(FshLowering *lowering, FshRead *read)
{
    read->coordinates = coordinates_read(lowering, read);
    if (fsh_op_has(read->consumer->tensor->definition, FSH_LOOKS_UP) &&
        read == read->consumer->reads.items[0])
        look_up(lowering, read);
}

/* Whether a running total is in the tensor's own buffer, where a consumer can see it. */
static bool shows_running_total(const FshLowering *lowering, const FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    return tensor->memory == FSH_LOCAL && !plan->reduced_types && !tensor->uses_tensor_cores &&
           tensor->definition->kind == FSH_REDUCTION &&
           fsh_accumulator_dtype(lowering, tensor) == tensor->dtype;
}

/* Other tensors' inlining can draw a consumer into a reduction loop. If that loop means nothing to
 * it, it can run on the last trip alone. */
static bool wait_for_last_trip(FshLowering *lowering, FshTensorPlan *consumer, FshLoop *loop)
{
    const FshTensor *tensor = consumer->tensor;
    if (fsh_loop_is_in_traversal(consumer, loop) || fsh_size(loop->extent) == 0 ||
        fsh_tensor_has_reduction(tensor) || tensor->stages)
        return false;
    if (FSH_HAS(consumer->last_trip_loops, loop))
        return true;
    FSH_PUSH(lowering->arena, consumer->last_trip_loops, loop);
    return true;
}

static void inherit_last_trips(FshLowering *lowering, const FshRead *read)
{
    FSH_EACH (loop, read->producer->last_trip_loops) {
        if (!fsh_encloses(loop, read->consumer->nest) ||
            wait_for_last_trip(lowering, read->consumer, loop))
            continue;
        fsh_add_diagnosis(lowering,
                          (FshDiagnosis){FSH_CAUSE_UNFINISHED_REDUCTION, read->producer->tensor,
                                         read->consumer->tensor, .axes = {loop->promoted}});
        fsh_mend_by_unsharing(lowering, loop->members.items[0]);
    }
}

/* Inside a loop that the two share, the producer has only the element of this iteration. */
static void check_shared_loops(FshLowering *lowering, const FshRead *read)
{
    const FshTensorPlan *producer = read->producer;
    const FshTensor *tensor = producer->tensor;
    for (int i = 0; i < tensor->loop.count; i++) {
        FshLoop *loop = producer->loops[i];
        if (!fsh_loop_iterates(loop) || !producer->traversal.slots[i])
            continue;
        bool is_inside = fsh_encloses(loop, read->consumer->nest);
        if (is_inside ? read->slots[i] == loop->index : i >= tensor->compute_at)
            continue;
        if (is_inside && !read->slots[i] && shows_running_total(lowering, producer) &&
            wait_for_last_trip(lowering, read->consumer, loop))
            continue;
        fsh_add_diagnosis(lowering,
                          (FshDiagnosis){is_inside ? FSH_CAUSE_OTHER_TRIPS : FSH_CAUSE_OUTSIDE_LOOP,
                                         tensor, read->consumer->tensor,
                                         .axes = {tensor->loop.items[i]}});
        fsh_mend_by_uninlining(lowering, tensor, i);
        return;
    }
}

/* A tensor that is computed along an axis it lacks is not computed at all if that axis is empty. */
static void leave_empty_axis(FshLowering *lowering, const FshTensorPlan *plan, const FshAxis *axis)
{
    for (int i = plan->tensor->loop.count - 1; i >= 0; i--) {
        if (fsh_loop_is_shared(plan->loops[i])) {
            fsh_add_diagnosis(lowering,
                              (FshDiagnosis){FSH_CAUSE_EMPTY_AXIS, plan->tensor, .axes = {axis}});
            fsh_mend_by_uninlining(lowering, plan->tensor, i);
            return;
        }
    }
    fsh_add_diagnosis(lowering, (FshDiagnosis){FSH_CAUSE_EMPTY_AXIS, plan->tensor, .axes = {axis}});
    fsh_mend_by_logical_loops(lowering, plan->tensor);
}

/* `reader` is NULL for an output. */
static void diagnose_cut(FshLowering *lowering, const FshTensorPlan *plan, const FshTensor *reader,
                         const FshTraversalStep *cut)
{
    if (!cut)
        return;
    fsh_add_diagnosis(lowering,
                      (FshDiagnosis){FSH_CAUSE_CUT_OFF, plan->tensor, reader,
                                     .axes = {cut->inputs[0]->axis, cut->outputs[0]->axis},
                                     .origin = cut->transform->origin});
    fsh_mend_by_logical_loops(lowering, plan->tensor);
}

/* `reader` is NULL for whoever takes the tensor from the kernel. */
static void check_empty_loops(FshLowering *lowering, const FshTensorPlan *plan,
                              const FshNest *reader)
{
    for (const FshLoop *loop = plan->nest->parent; loop->nest.parent; loop = loop->nest.parent)
        if (fsh_loop_iterates(loop) && fsh_size(loop->extent) == 0 &&
            !fsh_loop_is_in_traversal(plan, loop) && !(reader && fsh_encloses(loop, reader)))
            leave_empty_axis(lowering, plan, loop->promoted);
}

static void check_empty_recomputed_axes(FshLowering *lowering, const FshTensorPlan *plan)
{
    bool leaves_kernel = plan->tensor->memory == FSH_GLOBAL;
    FSH_EACH (node, plan->traversal.nodes)
        if (!node->content && fsh_size(node->extent) == 0 &&
            (leaves_kernel || fsh_tensor_has_reduction(plan->tensor)))
            leave_empty_axis(lowering, plan, node->axis);
    if (leaves_kernel || fsh_tensor_has_reduction(plan->tensor))
        check_empty_loops(lowering, plan, NULL);
}

static void trace_within_kernel(FshLowering *lowering, FshRead *read)
{
    FshTensorPlan *producer = read->producer;
    FshSlotObstacles obstacles = {0};
    read->slots =
        fsh_slots_of(lowering, producer, read->coordinates, &read->consumer->traversal, &obstacles);
    diagnose_cut(lowering, producer, read->consumer->tensor, obstacles.cut);
    FSH_PUSH(lowering->arena, producer->readers, read);
    for (int i = 0; i < producer->tensor->loop.count; i++) {
        const FshSymIndex *index = producer->loops[i]->index;
        if (read->slots[i] && index->kind == FSH_SYM_INDEX_HARDWARE && read->slots[i] != index)
            read->moved |= FSH_TYPE_BIT(index->hardware);
    }
    check_shared_loops(lowering, read);
    inherit_last_trips(lowering, read);
    check_empty_loops(lowering, producer, read->consumer->nest);
    if (obstacles.empty_axis)
        leave_empty_axis(lowering, producer, obstacles.empty_axis->axis);
}

void fsh_trace_reads(FshLowering *lowering, FshTensorPlan *consumer)
{
    const FshOp *op = consumer->tensor->definition;
    FSH_EACH (operand, op->operands) {
        FshRead *read = FSH_NEW(lowering->arena, FshRead);
        FSH_PUSH(lowering->arena, consumer->reads, read);
        read->consumer = consumer;
        if (!operand.tensor)
            continue;
        read->producer = fsh_plan(lowering, operand.tensor);
        if (op->kind != FSH_FOLD)
            fsh_find_coordinates(lowering, read);
    }
    if (op->kind == FSH_FOLD)
        fsh_trace_fold(lowering, consumer);
    FSH_EACH (read, consumer->reads) {
        if (!read->producer)
            continue;
        if (read->producer->kernel == consumer->kernel)
            trace_within_kernel(lowering, read);
        else
            diagnose_cut(lowering, read->producer, consumer->tensor,
                         fsh_find_cut(lowering, &read->producer->traversal));
    }
    FSH_EACH (output, op->outputs) {
        FshTensorPlan *plan = fsh_plan(lowering, output);
        plan->reads = consumer->reads;
        check_empty_recomputed_axes(lowering, plan);
        if (output->is_output)
            diagnose_cut(lowering, plan, NULL, fsh_find_cut(lowering, &plan->traversal));
    }
}
