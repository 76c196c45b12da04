#include "idmodel/loop_graph.h"

#include "base/marks.h"
#include "schedule/axis_map.h"
#include "schedule/inlining.h"
#include "valgraph/unite.h"

typedef struct {
    FshAxis *axis;
    const FshOp *op;
} Partner;
typedef FSH_LIST(Partner) PartnerList;

typedef struct {
    FshIdModel *model;
    const FshValGraph *permissive;
    FshArena *scratch;
    FshAxisList *inlined;    /* by tensor id; filled when the tensor is first read */
    const FshTensor **hosts; /* likewise: the consumer that it is computed with */
    FshAxisList order;       /* all of those, as first seen */
    PartnerList *partners;   /* by axis id */
    FshMarks has_bucket;     /* by permissive group, for the tensor last sorted into buckets */
    FshAxis **buckets;       /* by permissive group: its first axis in that tensor */
    FshAxis **next;          /* by axis id: the next one in its bucket */
    bool *is_paired;         /* by axis id: it has an exact partner in a producer */
} Inlining;

/* `loops`, after what they derive from back to `start`. */
static FshAxisList with_ancestors(FshArena *arena, FshAxisList start, FshAxisList loops)
{
    FshTransformList transforms = fsh_transforms_between(arena, start, loops);
    FshAxisList axes = {0};
    FSH_EACH (transform, transforms)
        for (int i = 0; i < transform->input_count; i++)
            FSH_PUSH(arena, axes, transform->inputs[i]);
    FSH_PUSH_ALL(arena, axes, loops);
    return axes;
}

FshAxisList fsh_inlined_axes(FshArena *arena, const FshTensor *tensor, int position)
{
    FshAxisList loops = {tensor->loop.items, position, 0};
    return fsh_loops_descend(arena, tensor) ? with_ancestors(arena, tensor->logical, loops) : loops;
}

static void sort_into_buckets(Inlining *inlining, const FshTensor *tensor)
{
    FshAxisList axes = inlining->model->tensor_axes[tensor->id];
    fsh_marks_clear(&inlining->has_bucket);
    for (int i = axes.count - 1; i >= 0; i--) {
        FshGroup group = fsh_group_of(inlining->permissive, axes.items[i]);
        bool is_new = fsh_mark(&inlining->has_bucket, group);
        inlining->next[axes.items[i]->id] = is_new ? NULL : inlining->buckets[group];
        inlining->buckets[group] = axes.items[i];
    }
}

static void add_partners(Inlining *inlining, FshAxisList axes, const FshOp *op)
{
    FSH_EACH (axis, axes) {
        FshGroup group = fsh_group_of(inlining->permissive, axis);
        if (!fsh_is_marked(&inlining->has_bucket, group))
            continue;
        for (FshAxis *partner = inlining->buckets[group]; partner;
             partner = inlining->next[partner->id])
            FSH_PUSH(inlining->scratch, inlining->partners[axis->id], (Partner){partner, op});
    }
}

static FshAxisList inlined_axes(Inlining *inlining, const FshTensor *producer, const FshOp *op)
{
    int position = fsh_shared_position(producer);
    FshAxisList *axes = &inlining->inlined[producer->id];
    if (position > 0 && axes->count == 0) {
        *axes = fsh_inlined_axes(inlining->scratch, producer, position);
        FSH_PUSH_ALL(inlining->scratch, inlining->order, *axes);
        if (producer->compute_with)
            inlining->hosts[producer->id] = fsh_computed_with(inlining->model->fusion, producer);
    }
    if (producer->compute_with && !fsh_are_siblings(inlining->hosts[producer->id], fsh_result(op)))
        return fsh_inlined_axes(inlining->scratch, producer, producer->compute_at);
    return *axes;
}

static void gather(Inlining *inlining, const FshOp *op, const FshTensor *consumer)
{
    FshIdModel *model = inlining->model;
    sort_into_buckets(inlining, consumer);
    FSH_EACH (operand, op->operands) {
        if (!operand.tensor)
            continue;
        if (fsh_shares_kernel(operand.tensor, op))
            add_partners(inlining, inlined_axes(inlining, operand.tensor, op), op);
        else if (model->is_within_kernels)
            continue;
        FshAxisPairList pairs =
            fsh_pair_axes(inlining->scratch, operand.tensor, consumer, FSH_PAIR_BROADCASTS);
        FSH_EACH (pair, pairs) {
            if (fsh_is_broadcast(pair.producer) == fsh_is_broadcast(pair.consumer))
                inlining->is_paired[pair.consumer->id] = true;
            else if (pair.consumer->kind == FSH_AXIS_ITERATION)
                FSH_PUSH(model->arena, model->resolutions, pair);
        }
    }
}

/* Maps each of `axes` to its partners, and uses them up. */
static void map_partners(Inlining *inlining, FshAxisList axes, FshLinkKind kind)
{
    FSH_EACH (axis, axes) {
        FSH_EACH (partner, inlining->partners[axis->id])
            fsh_graph_map(inlining->model->graphs[FSH_MODE_LOOP],
                          (FshLink){axis, partner.axis, kind, .op = partner.op});
        inlining->partners[axis->id].count = 0;
    }
}

/* Two broadcast axes of a tensor can both match one axis of its sibling, but only one is its twin.
 */
static bool add_twins(Inlining *inlining, FshAxisList axes, const FshTensor *sibling,
                      const FshOp *op)
{
    FshAxisList twins = inlining->model->tensor_axes[sibling->id];
    if (twins.count != axes.count)
        return false;
    for (int i = 0; i < axes.count; i++)
        if (!fsh_mapped(inlining->permissive, axes.items[i], twins.items[i]))
            return false;
    for (int i = 0; i < axes.count; i++)
        FSH_PUSH(inlining->scratch, inlining->partners[axes.items[i]->id],
                 (Partner){twins.items[i], op});
    return true;
}

static void map_siblings(Inlining *inlining, const FshOp *op)
{
    FshAxisList axes = inlining->model->tensor_axes[op->outputs.items[0]->id];
    for (int sibling = 1; sibling < op->outputs.count; sibling++) {
        if (inlining->model->is_within_kernels &&
            add_twins(inlining, axes, op->outputs.items[sibling], op))
            continue;
        sort_into_buckets(inlining, op->outputs.items[sibling]);
        add_partners(inlining, axes, op);
    }
    map_partners(inlining, axes, FSH_LINK_SIBLING);
}

void fsh_map_loops(FshIdModel *model, const FshValGraph *permissive)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    int axis_count = model->factory.axis_count;
    Inlining inlining = {
        .model = model,
        .permissive = permissive,
        .scratch = scratch,
        .inlined = FSH_NEW_ARRAY(scratch, FshAxisList, model->fusion->tensors.count),
        .hosts = FSH_NEW_ARRAY(scratch, const FshTensor *, model->fusion->tensors.count),
        .partners = FSH_NEW_ARRAY(scratch, PartnerList, axis_count),
        .has_bucket = fsh_marks_new(scratch, axis_count),
        .buckets = FSH_NEW_ARRAY(scratch, FshAxis *, axis_count),
        .next = FSH_NEW_ARRAY(scratch, FshAxis *, axis_count),
        .is_paired = FSH_NEW_ARRAY(scratch, bool, axis_count),
    };
    model->resolutions.count = model->unpaired_roots.count = 0;
    FSH_EACH (op, model->ops)
        FSH_EACH (consumer, op->outputs)
            gather(&inlining, op, consumer);
    FSH_EACH (tensor, model->tensors)
        FSH_EACH (axis, tensor->root)
            if (!inlining.is_paired[axis->id])
                FSH_PUSH(model->arena, model->unpaired_roots, axis);
    FSH_EACH (tensor, model->tensors)
        FSH_EACH (axis, model->tensor_axes[tensor->id])
            if (axis->is_hand_made && (!axis->definition || axis->definition->undone))
                FSH_PUSH(model->arena, model->unpaired_roots, axis);

    model->has_partners = FSH_NEW_ARRAY(model->arena, bool, axis_count);
    FSH_EACH (axis, inlining.order)
        model->has_partners[axis->id] = inlining.partners[axis->id].count > 0;
    map_partners(&inlining, inlining.order, FSH_LINK_INLINING);

    FSH_EACH (op, model->ops)
        if (op->outputs.count > 1)
            map_siblings(&inlining, op);
}
