#include "lower/frame.h"

#include "base/saturating.h"
#include "lower/nest.h"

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

static FshTest bound_test(const FshFrameNode *node, const FshTransform *uneven_split)
{
    return (FshTest){.kind = uneven_split ? FSH_TEST_UNEVEN_SPLIT : FSH_TEST_SPARE_THREADS,
                     .index = node->index,
                     .bound = node->extent,
                     .axis = node->axis,
                     .split = uneven_split,
                     .is_on_reduction = node->content == FSH_HOLDS_REDUCTION};
}

static bool has_spare_threads(const FshLoop *loop)
{
    return loop->index->kind == FSH_TERM_HARDWARE &&
           loop->kernel->sizes[loop->type] != loop->extent;
}

typedef struct {
    bool is_possible;
    const FshTransform *split; /* the cause, unless that is spare threads */
} Overrun;

/* An overrun of a split's outer half overruns the whole, so one test there serves both. */
static bool passes_overrun_on(const FshFrameNode *node)
{
    const FshFrameStep *step = node->definition;
    return step && step->splits && node == step->outputs[0];
}

static void undo_steps(FshLowering *lowering, FshTensorPlan *plan)
{
    FshFrame *frame = &plan->frame;
    FshTerms *terms = plan->kernel->terms;
    Overrun *overruns = FSH_NEW_ARRAY(lowering->arena, Overrun, frame->nodes.count);
    FSH_EACH (node, frame->nodes) {
        node->index = fsh_term_zero(terms);
        if (node->loop_position >= 0) {
            const FshLoop *loop = plan->loops[node->loop_position];
            node->index = frame->slots[node->loop_position] = loop->index;
            overruns[node->id].is_possible = has_spare_threads(loop);
        }
    }
    for (int i = frame->steps.count - 1; i >= 0; i--) {
        FshFrameNode *const *in = frame->steps.items[i]->inputs;
        FshFrameNode *const *out = frame->steps.items[i]->outputs;
        const FshTransform *transform = frame->steps.items[i]->transform;
        if (!frame->steps.items[i]->splits) {
            fsh_term_divide(terms, out[0]->index, in[0]->extent, in[1]->extent, &in[0]->index,
                            &in[1]->index);
            continue;
        }
        in[0]->index = fsh_term_join(terms, out[0]->index, out[1]->index, out[1]->extent);
        bool overruns_here = transform->kind == FSH_SPLIT && is_uneven(transform, in[0]->extent);
        overruns[in[0]->id] = overruns_here ? (Overrun){true, transform} : overruns[out[0]->id];
    }
    FSH_EACH (node, frame->nodes)
        if (overruns[node->id].is_possible && !passes_overrun_on(node))
            FSH_PUSH(lowering->arena, frame->bounds, bound_test(node, overruns[node->id].split));
}

static const FshTerm *root_index(const FshFrame *frame, const FshAxis *axis)
{
    return frame->reshaped_indices.items[fsh_axis_position(frame->reshaped, axis)];
}

static void test_pad_range(FshLowering *lowering, FshFrame *frame, const FshTransform *resize,
                           const FshTerm *index)
{
    const FshAxis *axis = resize->inputs[0];
    FshTest test = {.index = index, .axis = axis};
    test.bound = fsh_unified_extent(lowering->model, fsh_axis_full_extent(axis));
    test.kind = FSH_TEST_PAD_START;
    if (!resize->left->is_constant || fsh_size(resize->left) > 0)
        FSH_PUSH(lowering->arena, frame->pad_range, test);
    test.kind = FSH_TEST_PAD_END;
    if (!resize->right->is_constant || fsh_size(resize->right) > 0)
        FSH_PUSH(lowering->arena, frame->pad_range, test);
}

static void undo_root_transform(FshLowering *lowering, FshTensorPlan *plan,
                                const FshTransform *transform)
{
    FshFrame *frame = &plan->frame;
    FshTerms *terms = plan->kernel->terms;
    FshOpKind kind = plan->tensor->definition->kind;
    const FshTerm *first = root_index(frame, transform->outputs[0]);
    const FshScalar *extent = fsh_extent(lowering, transform->inputs[0]);
    const FshTerm *indices[2] = {0};
    if (transform->kind == FSH_MERGE) {
        fsh_term_divide(terms, first, extent, fsh_extent(lowering, transform->inputs[1]),
                        &indices[0], &indices[1]);
    } else if (transform->kind == FSH_RESIZE) {
        indices[0] =
            fsh_term_shift(terms, first, fsh_unified_extent(lowering->model, transform->left));
        if (kind == FSH_PAD)
            test_pad_range(lowering, &plan->frame, transform, indices[0]);
    } else {
        indices[0] = fsh_term_join(terms, first, root_index(frame, transform->outputs[1]),
                                   fsh_extent(lowering, transform->outputs[1]));
        /* A reshape's splits are even; an rfactor's need not be. */
        FshFrameNode whole = {.axis = transform->inputs[0],
                              .extent = extent,
                              .index = indices[0],
                              .content = FSH_HOLDS_REDUCTION};
        if (kind != FSH_RESHAPE && is_uneven(transform, extent))
            FSH_PUSH(lowering->arena, plan->frame.bounds, bound_test(&whole, transform));
    }
    for (int i = 0; i < transform->input_count; i++) {
        FSH_PUSH(lowering->arena, frame->reshaped, transform->inputs[i]);
        FSH_PUSH(lowering->arena, frame->reshaped_indices, indices[i]);
    }
}

static void index_root(FshLowering *lowering, FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    FshFrame *frame = &plan->frame;
    frame->root = frame->logical;
    if (!tensor->has_root)
        return;
    frame->reshaped = FSH_COPY_LIST(lowering->arena, tensor->logical);
    for (int i = 0; i < tensor->logical.count; i++)
        FSH_PUSH(lowering->arena, frame->reshaped_indices, frame->logical[i]);
    FshTransformList transforms =
        fsh_transforms_between(lowering->arena, tensor->root, tensor->logical);
    for (int i = transforms.count - 1; i >= 0; i--)
        undo_root_transform(lowering, plan, transforms.items[i]);
    frame->root = FSH_NEW_ARRAY(lowering->arena, const FshTerm *, tensor->root.count);
    for (int i = 0; i < tensor->root.count; i++)
        frame->root[i] = root_index(frame, tensor->root.items[i]);
}

static void test_for_duplicates(FshLowering *lowering, FshTensorPlan *plan)
{
    FshFrame *frame = &plan->frame;
    FSH_EACH (node, frame->nodes) {
        if (node->content || node->index->kind == FSH_TERM_ZERO)
            continue;
        FshTest test = {.kind = FSH_TEST_DUPLICATE, .index = node->index, .axis = node->axis};
        test.is_on_reduction = node->use && node->use->outputs[0]->content == FSH_HOLDS_REDUCTION;
        if (test.is_on_reduction)
            FSH_PUSH(lowering->arena, frame->bounds, test);
        else
            FSH_PUSH(lowering->arena, frame->first_copies, test);
    }

    /* Another tensor's loop inside a reduction loop must not add an element again. */
    bool is_in_reduction = false;
    FshLoopList around = fsh_loops_between(lowering->arena, plan->kernel->root, plan->nest);
    FSH_EACH (loop, around) {
        if (!fsh_loop_iterates(loop))
            continue;
        if (fsh_loop_is_in_frame(plan, loop))
            is_in_reduction |=
                plan->tensor->loop.items[fsh_loop_position(plan, loop)]->kind == FSH_AXIS_REDUCTION;
        else if (is_in_reduction)
            FSH_PUSH(lowering->arena, frame->bounds,
                     (FshTest){.kind = FSH_TEST_DUPLICATE,
                               .index = loop->index,
                               .axis = loop->promoted,
                               .is_on_reduction = true});
    }
}

void fsh_index_frame(FshLowering *lowering, FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    FshFrame *frame = &plan->frame;
    frame->slots = FSH_NEW_ARRAY(lowering->arena, const FshTerm *, tensor->loop.count);
    frame->logical = FSH_NEW_ARRAY(lowering->arena, const FshTerm *, tensor->logical.count);
    undo_steps(lowering, plan);

    for (int i = 0; i < tensor->logical.count; i++)
        frame->logical[i] = fsh_term_zero(plan->kernel->terms);
    FSH_EACH (node, frame->nodes) {
        if (node->logical_position >= 0)
            frame->logical[node->logical_position] = node->index;
        if (node->loop_position < 0 || node->index->kind != FSH_TERM_HARDWARE)
            continue;
        if (node->content == FSH_HOLDS_REDUCTION)
            plan->reduced_types |= FSH_TYPE_BIT(node->index->hardware);
        else
            plan->bound_types |= FSH_TYPE_BIT(node->index->hardware);
    }
    for (int i = 0; i < tensor->logical.count; i++)
        if (tensor->logical.items[i]->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(lowering->arena, frame->coordinates, frame->logical[i]);
    index_root(lowering, plan);
    test_for_duplicates(lowering, plan);
}

/* Any index in range gives the same element, and the consumer's makes it the same iteration. */
static const FshTerm *ghost_index(const FshLowering *lowering, const FshFrameNode *ghost,
                                  const FshFrame *context)
{
    /* A pad or a slice may walk the whole expansion of a broadcast, which is computed once. */
    if (fsh_is_literal(ghost->extent, 1))
        return fsh_term_zero(lowering->kernel->terms);
    const FshValGraph *graph = fsh_kernel_graph(lowering->model, FSH_MODE_EXACT);
    FSH_EACH (node, context->nodes)
        if (fsh_mapped(graph, node->axis, ghost->axis))
            return node->index;
    /* A reshape makes an expanded broadcast real on its root side. */
    for (int i = 0; i < context->reshaped.count; i++)
        if (fsh_mapped(graph, context->reshaped.items[i], ghost->axis))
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

const FshTerm **fsh_slots_of(FshLowering *lowering, const FshTensorPlan *plan,
                             FshTermList coordinates, const FshFrame *context,
                             const FshFrameNode **missing_ghost)
{
    const FshFrame *frame = &plan->frame;
    FshTerms *terms = plan->kernel->terms;
    const FshTerm **indices = FSH_NEW_ARRAY(lowering->arena, const FshTerm *, frame->nodes.count);
    FSH_EACH (node, frame->nodes) {
        const FshTerm *index = NULL;
        if (node->content == FSH_HOLDS_ITERATION && !node->definition)
            index = coordinates.items[visible_position(plan->tensor, node->logical_position)];
        else if (!node->content && !(index = ghost_index(lowering, node, context)))
            *missing_ghost = node;
        indices[node->id] = index ? index : fsh_term_zero(terms);
    }
    FSH_EACH (step, frame->steps) {
        FshFrameNode *const *in = step->inputs;
        FshFrameNode *const *out = step->outputs;
        if (!step->splits)
            indices[out[0]->id] =
                fsh_term_join(terms, indices[in[0]->id], indices[in[1]->id], in[1]->extent);
        else
            fsh_term_divide(terms, indices[in[0]->id], out[0]->extent, out[1]->extent,
                            &indices[out[0]->id], &indices[out[1]->id]);
    }
    const FshTerm **slots =
        FSH_NEW_ARRAY(lowering->arena, const FshTerm *, plan->tensor->loop.count);
    FSH_EACH (node, frame->nodes)
        if (node->loop_position >= 0 && node->content != FSH_HOLDS_REDUCTION)
            slots[node->loop_position] =
                fsh_is_literal(node->extent, 1) ? fsh_term_zero(terms) : indices[node->id];
    return slots;
}
