#include "lower/traversal.h"

#include "idmodel/extents.h"
#include "lower/nest.h"
#include "lower/resized_loops.h"
#include "lower/traversal_search.h"

/* What is left of `factor` after cancelling against `scalar`. */
static int64_t uncancelled(int64_t factor, const FshScalar *scalar)
{
    if (scalar->is_constant)
        return factor / fsh_common_divisor(factor, ABS(fsh_size(scalar)));
    if (scalar->kind == FSH_SCALAR_OPERATION && scalar->op == FSH_OP_MUL)
        return uncancelled(uncancelled(factor, scalar->operands[0]), scalar->operands[1]);
    return factor;
}

bool fsh_always_divides(int64_t factor, const FshScalar *scalar)
{
    return uncancelled(factor, scalar) == 1;
}

static bool is_uneven(const FshTransform *split, const FshScalar *extent)
{
    return !split->factor->is_constant || !fsh_always_divides(fsh_size(split->factor), extent);
}

static FshPredicate bound_predicate(const FshTraversalNode *node, const FshTransform *uneven_split)
{
    return (FshPredicate){.kind = uneven_split ? FSH_PREDICATE_UNEVEN_SPLIT
                                               : FSH_PREDICATE_SPARE_THREADS,
                          .index = node->index,
                          .bound = node->extent,
                          .axis = node->axis,
                          .split = uneven_split,
                          .is_on_reduction = node->content == FSH_HOLDS_REDUCTION};
}

static bool has_spare_threads(const FshLoop *loop)
{
    return loop->index->kind == FSH_SYM_INDEX_HARDWARE &&
           loop->kernel->sizes[loop->type] != loop->extent;
}

typedef struct {
    bool is_possible;
    const FshTransform *split; /* the cause, unless that is spare threads */
} Overrun;

/* An overrun of a split's outer half overruns the whole, so one test there serves both. */
static bool passes_overrun_on(const FshTraversalNode *node)
{
    const FshTraversalStep *step = node->definition;
    return step && step->splits && node == step->outputs[0];
}

/* Gives the index of the resize's input, and adds the tests that it is not in the padding. */
static const FshSymIndex *undo_resize(FshLowering *lowering, const FshTransform *resize,
                                      const FshSymIndex *output, FshPredicateList *tests)
{
    const FshAxis *axis = resize->inputs[0];
    FshPredicate predicate = {
        .index = fsh_sym_index_shift(lowering->kernel->sym_pool, output,
                                     fsh_unified_extent(lowering->model, resize->left)),
        .bound = fsh_unified_extent(lowering->model, fsh_axis_full_extent(axis)),
        .axis = axis,
        .split = resize};
    predicate.kind = FSH_PREDICATE_PAD_START;
    if (tests && (!resize->left->is_constant || fsh_size(resize->left) > 0))
        FSH_PUSH(lowering->arena, *tests, predicate);
    predicate.kind = FSH_PREDICATE_PAD_END;
    if (tests && (!resize->right->is_constant || fsh_size(resize->right) > 0))
        FSH_PUSH(lowering->arena, *tests, predicate);
    return predicate.index;
}

static void undo_steps(FshLowering *lowering, FshTensorPlan *plan)
{
    FshTraversal *traversal = &plan->traversal;
    FshSymIndexPool *sym_pool = plan->kernel->sym_pool;
    Overrun *overruns = FSH_NEW_ARRAY(lowering->arena, Overrun, traversal->nodes.count);
    FSH_EACH (node, traversal->nodes) {
        node->index = fsh_sym_index_zero(sym_pool);
        if (node->loop_position >= 0) {
            const FshLoop *loop = plan->loops[node->loop_position];
            node->index = traversal->slots[node->loop_position] = loop->index;
            overruns[node->id].is_possible = has_spare_threads(loop);
        }
    }
    for (int i = traversal->steps.count - 1; i >= 0; i--) {
        FshTraversalNode *const *in = traversal->steps.items[i]->inputs;
        FshTraversalNode *const *out = traversal->steps.items[i]->outputs;
        const FshTransform *transform = traversal->steps.items[i]->transform;
        if (transform->kind == FSH_RESIZE) {
            in[0]->index = undo_resize(lowering, transform, out[0]->index, &traversal->bounds);
            continue;
        }
        if (!traversal->steps.items[i]->splits) {
            fsh_sym_index_divide(sym_pool, out[0]->index, in[0]->extent, in[1]->extent,
                                 &in[0]->index, &in[1]->index);
            continue;
        }
        in[0]->index = fsh_sym_index_join(sym_pool, out[0]->index, out[1]->index, out[1]->extent);
        bool overruns_here = transform->kind == FSH_SPLIT && !transform->undone &&
                             is_uneven(transform, in[0]->extent);
        overruns[in[0]->id] = overruns_here ? (Overrun){true, transform} : overruns[out[0]->id];
    }
    FSH_EACH (node, traversal->nodes)
        if (overruns[node->id].is_possible && !passes_overrun_on(node))
            FSH_PUSH(lowering->arena, traversal->bounds,
                     bound_predicate(node, overruns[node->id].split));
}

static const FshSymIndex *root_index(const FshTraversal *traversal, const FshAxis *axis)
{
    return traversal->reshaped_indices.items[fsh_axis_position(traversal->reshaped, axis)];
}

static void undo_root_transform(FshLowering *lowering, FshTensorPlan *plan,
                                const FshTransform *transform)
{
    FshTraversal *traversal = &plan->traversal;
    FshSymIndexPool *sym_pool = plan->kernel->sym_pool;
    FshOpKind kind = plan->tensor->definition->kind;
    const FshSymIndex *first = root_index(traversal, transform->outputs[0]);
    const FshScalar *extent = fsh_extent(lowering, transform->inputs[0]);
    const FshSymIndex *indices[2] = {0};
    if (transform->kind == FSH_MERGE) {
        fsh_sym_index_divide(sym_pool, first, extent, fsh_extent(lowering, transform->inputs[1]),
                             &indices[0], &indices[1]);
    } else if (transform->kind == FSH_RESIZE) {
        indices[0] =
            undo_resize(lowering, transform, first, kind == FSH_PAD ? &traversal->pad_range : NULL);
    } else {
        indices[0] =
            fsh_sym_index_join(sym_pool, first, root_index(traversal, transform->outputs[1]),
                               fsh_extent(lowering, transform->outputs[1]));
        /* A reshape's splits are even; an rfactor's need not be. */
        FshTraversalNode whole = {.axis = transform->inputs[0],
                                  .extent = extent,
                                  .index = indices[0],
                                  .content = FSH_HOLDS_REDUCTION};
        if (kind != FSH_RESHAPE && is_uneven(transform, extent))
            FSH_PUSH(lowering->arena, plan->traversal.bounds, bound_predicate(&whole, transform));
    }
    for (int i = 0; i < transform->input_count; i++) {
        FSH_PUSH(lowering->arena, traversal->reshaped, transform->inputs[i]);
        FSH_PUSH(lowering->arena, traversal->reshaped_indices, indices[i]);
    }
}

void fsh_index_root(FshLowering *lowering, FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    FshTraversal *traversal = &plan->traversal;
    traversal->root = traversal->logical;
    if (!tensor->has_root)
        return;
    traversal->reshaped = FSH_COPY_LIST(lowering->arena, tensor->logical);
    for (int i = 0; i < tensor->logical.count; i++)
        FSH_PUSH(lowering->arena, traversal->reshaped_indices, traversal->logical[i]);
    FshTransformList transforms =
        fsh_transforms_between(lowering->arena, tensor->root, tensor->logical);
    for (int i = transforms.count - 1; i >= 0; i--)
        undo_root_transform(lowering, plan, transforms.items[i]);
    traversal->root = FSH_NEW_ARRAY(lowering->arena, const FshSymIndex *, tensor->root.count);
    for (int i = 0; i < tensor->root.count; i++)
        traversal->root[i] = root_index(traversal, tensor->root.items[i]);
}

static void predicate_for_duplicates(FshLowering *lowering, FshTensorPlan *plan)
{
    FshTraversal *traversal = &plan->traversal;
    FSH_EACH (node, traversal->nodes) {
        if (node->content || node->index->kind == FSH_SYM_INDEX_ZERO)
            continue;
        FshPredicate predicate = {
            .kind = FSH_PREDICATE_DUPLICATE, .index = node->index, .axis = node->axis};
        predicate.is_on_reduction =
            node->use && node->use->outputs[0]->content == FSH_HOLDS_REDUCTION;
        if (predicate.is_on_reduction)
            FSH_PUSH(lowering->arena, traversal->bounds, predicate);
        else
            FSH_PUSH(lowering->arena, traversal->first_copies, predicate);
    }

    /* Another tensor's loop inside a reduction loop must not add an element again. */
    bool is_in_reduction = false;
    FshLoopList around = fsh_loops_between(lowering->arena, plan->kernel->root, plan->nest);
    FSH_EACH (loop, around) {
        if (!fsh_loop_iterates(loop))
            continue;
        if (fsh_loop_is_in_traversal(plan, loop))
            is_in_reduction |=
                plan->tensor->loop.items[fsh_nest_position(plan, loop)]->kind == FSH_AXIS_REDUCTION;
        else if (is_in_reduction)
            FSH_PUSH(lowering->arena, traversal->bounds,
                     (FshPredicate){.kind = FSH_PREDICATE_DUPLICATE,
                                    .index = loop->index,
                                    .axis = loop->promoted,
                                    .is_on_reduction = true});
    }
}

void fsh_index_traversal(FshLowering *lowering, FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    FshTraversal *traversal = &plan->traversal;
    traversal->slots = FSH_NEW_ARRAY(lowering->arena, const FshSymIndex *, tensor->loop.count);
    traversal->logical = FSH_NEW_ARRAY(lowering->arena, const FshSymIndex *, tensor->logical.count);
    undo_steps(lowering, plan);

    for (int i = 0; i < tensor->logical.count; i++)
        traversal->logical[i] = fsh_sym_index_zero(plan->kernel->sym_pool);
    FSH_EACH (node, traversal->nodes) {
        if (node->logical_position >= 0)
            traversal->logical[node->logical_position] = node->index;
        if (node->loop_position < 0 || node->index->kind != FSH_SYM_INDEX_HARDWARE)
            continue;
        if (node->content == FSH_HOLDS_REDUCTION)
            plan->reduced_types |= FSH_TYPE_BIT(node->index->hardware);
        else
            plan->bound_types |= FSH_TYPE_BIT(node->index->hardware);
    }
    for (int i = 0; i < tensor->logical.count; i++)
        if (tensor->logical.items[i]->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(lowering->arena, traversal->coordinates, traversal->logical[i]);
    fsh_index_root(lowering, plan);
    predicate_for_duplicates(lowering, plan);
}

/* Any index in range gives the same element, and the consumer's makes it the same iteration. */
static const FshSymIndex *recomputed_axis_index(const FshLowering *lowering,
                                                const FshTraversalNode *recomputed_axis,
                                                const FshTraversal *context)
{
    /* A pad or a slice may walk the whole expansion of a broadcast, which is computed once. */
    if (fsh_is_literal(recomputed_axis->extent, 1))
        return fsh_sym_index_zero(lowering->kernel->sym_pool);
    const FshValGraph *graph = fsh_kernel_graph(lowering->model, FSH_MODE_EXACT);
    /* Around a cycle of resizes, several are mapped to it. */
    const FshSymIndex *index = NULL;
    FSH_EACH (node, context->nodes)
        if (fsh_mapped(graph, node->axis, recomputed_axis->axis) &&
            node->extent == recomputed_axis->extent &&
            (!index || node->index == recomputed_axis->index))
            index = node->index;
    if (index)
        return index;
    /* A reshape makes an expanded broadcast real on its root side. */
    for (int i = 0; i < context->reshaped.count; i++)
        if (fsh_mapped(graph, context->reshaped.items[i], recomputed_axis->axis) &&
            fsh_extent(lowering, context->reshaped.items[i]) == recomputed_axis->extent)
            return context->reshaped_indices.items[i];
    return NULL;
}

static int visible_position(const FshTensor *tensor, int logical_position)
{
    int position = 0;
    for (int i = 0; i < logical_position; i++)
        position += tensor->logical.items[i]->kind != FSH_AXIS_REDUCTION;
    return position;
}

const FshSymIndex **fsh_slots_of(FshLowering *lowering, const FshTensorPlan *plan,
                                 FshSymIndexList coordinates, const FshTraversal *context,
                                 FshSlotObstacles *obstacles)
{
    const FshTraversal *traversal = &plan->traversal;
    FshSymIndexPool *sym_pool = plan->kernel->sym_pool;
    const FshSymIndex **indices =
        FSH_NEW_ARRAY(lowering->arena, const FshSymIndex *, traversal->nodes.count);
    FSH_EACH (node, traversal->nodes) {
        const FshSymIndex *index = NULL;
        if (node->content == FSH_HOLDS_ITERATION && !node->definition)
            index = coordinates.items[visible_position(plan->tensor, node->logical_position)];
        else if (!node->content && !(index = recomputed_axis_index(lowering, node, context)) &&
                 fsh_size(node->extent) == 0)
            obstacles->empty_axis = node;
        indices[node->id] = index ? index : fsh_sym_index_zero(sym_pool);
    }
    FSH_EACH (step, traversal->steps) {
        FshTraversalNode *const *in = step->inputs;
        FshTraversalNode *const *out = step->outputs;
        if (step->transform->kind == FSH_RESIZE) {
            indices[out[0]->id] =
                fsh_sym_index_unshift(sym_pool, indices[in[0]->id],
                                      fsh_unified_extent(lowering->model, step->transform->left));
            if (!fsh_resize_keeps(lowering, step, indices[out[0]->id], context))
                obstacles->cut = step;
        } else if (!step->splits) {
            indices[out[0]->id] =
                fsh_sym_index_join(sym_pool, indices[in[0]->id], indices[in[1]->id], in[1]->extent);
        } else {
            fsh_sym_index_divide(sym_pool, indices[in[0]->id], out[0]->extent, out[1]->extent,
                                 &indices[out[0]->id], &indices[out[1]->id]);
        }
    }
    const FshSymIndex **slots =
        FSH_NEW_ARRAY(lowering->arena, const FshSymIndex *, plan->tensor->loop.count);
    FSH_EACH (node, traversal->nodes)
        if (node->loop_position >= 0 && node->content != FSH_HOLDS_REDUCTION)
            slots[node->loop_position] =
                fsh_is_literal(node->extent, 1) ? fsh_sym_index_zero(sym_pool) : indices[node->id];
    return slots;
}
