/* Finds a tensor's index traversal: the transforms that lead from its logical axes to the
 * loops that it really runs in. Indexing then walks them backwards.
 *
 * Without promotion they are the tensor's own transforms. With it, a loop is another tensor's axis:
 *
 *     B[1, 4] is inlined into Y[3, 4], whose loops are split(merge(3, 4), 2) = [6, 2]
 *
 * B's own transforms lead to [2, 2], which is not where it runs. So the search goes backwards from
 * the real loops, 6 and 2, through the definitions of everything that is exactly mapped to them:
 * the split, to 12; the merge, to 3 and 4. The 4 is B's logical axis. B has no 3, so that is a
 * recomputed axis: B is computed again for each of its values.
 *
 * Reshapes can give a group several definitions, and cycles. Each node takes the one that is fewest
 * steps from the logical axes. That is a guess, and may be: any traversal in which every axis is
 * used exactly once visits each element, and covers_exactly checks that. If the check fails, the
 * tensor's own transforms are tried. */
#include "lower/traversal_search.h"

#include "idmodel/extents.h"

/* Bounds the search through other tensors' transforms. */
enum { MOST_NODES = 1024 };

typedef struct {
    FshLowering *lowering;
    FshTensorPlan *plan;
    const FshValGraph *graph; /* the exact graph, or NULL to follow the tensor's own transforms */
    FshTransformList resizes; /* between the tensor's logical axes and its own loops */
    FSH_LIST(FshTraversalNode *) nodes;
    FSH_LIST(FshTraversalStep *) steps;
} Search;

const FshScalar *fsh_extent(const FshLowering *lowering, const FshAxis *axis)
{
    return fsh_unified_extent(lowering->model, axis->extent);
}

static FshTraversalNode *new_node(const Search *search, const FshAxis *axis)
{
    FshTraversalNode *node = FSH_NEW(search->lowering->arena, FshTraversalNode);
    *node = (FshTraversalNode){.axis = axis,
                               .extent = fsh_extent(search->lowering, axis),
                               .logical_position = -1,
                               .loop_position = -1,
                               .id = -1};
    return node;
}

static FshTraversalNode *node_of(Search *search, const FshAxis *axis)
{
    FSH_EACH (node, search->nodes)
        if (node->axis == axis || (search->graph && fsh_mapped(search->graph, node->axis, axis)))
            return node;
    FSH_PUSH(search->lowering->arena, search->nodes, new_node(search, axis));
    return FSH_LAST(search->nodes);
}

static unsigned content_of(const FshAxis *axis)
{
    return axis->kind == FSH_AXIS_REDUCTION ? FSH_HOLDS_REDUCTION : FSH_HOLDS_ITERATION;
}

static bool add_ends(Search *search)
{
    const FshTensor *tensor = search->plan->tensor;
    for (int i = 0; i < tensor->logical.count; i++) {
        const FshAxis *axis = tensor->logical.items[i];
        if (axis->kind == FSH_AXIS_BROADCAST)
            continue;
        FshTraversalNode *node = node_of(search, axis);
        if (node->logical_position >= 0)
            return false;
        node->logical_position = i;
        node->content = content_of(axis);
    }
    for (int i = 0; i < tensor->loop.count; i++) {
        const FshAxis *own = tensor->loop.items[i];
        if (own->kind == FSH_AXIS_BROADCAST)
            continue;
        const FshLoop *loop = search->plan->loops[i];
        FshTraversalNode *node = node_of(search, search->graph ? loop->promoted : own);
        if (node->loop_position >= 0 || node->extent != loop->extent ||
            (loop->index->kind == FSH_SYM_INDEX_ZERO && !fsh_is_literal(node->extent, 1)))
            return false;
        node->loop_position = i;
    }
    return true;
}

/* The resize of a slice or a pad, from its logical axis to its root. */
static const FshTransform *turned_round(const Search *search, const FshTransform *resize)
{
    FshScalarPool *scalars = search->lowering->fusion->scalars;
    FshTransform turned = *resize;
    turned.inputs[0] = resize->outputs[0];
    turned.outputs[0] = resize->inputs[0];
    turned.left = fsh_scalar_apply(scalars, FSH_OP_NEG, &resize->left, FSH_I64);
    turned.right = fsh_scalar_apply(scalars, FSH_OP_NEG, &resize->right, FSH_I64);
    turned.undone = (FshTransform *)resize;
    return fsh_arena_copy(search->lowering->arena, &turned, sizeof turned);
}

static bool cuts_to_one(const FshTransform *resize)
{
    return resize->outputs[0]->kind == FSH_AXIS_BROADCAST;
}

static void add_step(Search *search, const FshTransform *transform, bool is_reversed)
{
    if (!transform)
        return;
    if (transform->kind == FSH_RESIZE) {
        if (is_reversed)
            transform = turned_round(search, transform);
        else if (search->resizes.count == 0 || cuts_to_one(transform))
            return;
        is_reversed = false;
    }
    FshTraversalStep step = {transform, (transform->kind == FSH_SPLIT) != is_reversed, {0}, {0}};
    for (int i = 0; i < transform->input_count; i++)
        (is_reversed ? step.outputs : step.inputs)[i] = node_of(search, transform->inputs[i]);
    for (int i = 0; i < transform->output_count; i++)
        (is_reversed ? step.inputs : step.outputs)[i] = node_of(search, transform->outputs[i]);
    FSH_PUSH(search->lowering->arena, search->steps,
             fsh_arena_copy(search->lowering->arena, &step, sizeof step));
}

static void explore_backwards(Search *search)
{
    const FshTensor *tensor = search->plan->tensor;
    /* The loops of a reshape, slice or pad may lie on its root side. */
    FshTransformList reshape = {0};
    if (tensor->definition->kind == FSH_RESHAPE || fsh_op_has(tensor->definition, FSH_RESIZES))
        reshape = fsh_transforms_between(search->lowering->arena, tensor->root, tensor->logical);
    for (int i = 0; i < search->nodes.count && (i < MOST_NODES || !search->graph); i++) {
        const FshTraversalNode *node = search->nodes.items[i];
        if (node->logical_position >= 0 || fsh_axis_position(tensor->logical, node->axis) >= 0)
            continue;
        add_step(search, node->axis->definition, false);
        FSH_EACH (transform, reshape)
            if (node->axis == transform->inputs[0] || node->axis == transform->inputs[1])
                add_step(search, transform, true);
        if (!search->graph)
            continue;
        FshTransformList others = fsh_group_definitions(search->lowering->arena, search->graph,
                                                        fsh_group_of(search->graph, node->axis));
        FSH_EACH (transform, others)
            add_step(search, transform, false);
    }
}

static unsigned content_of_inputs(const FshTraversalStep *step)
{
    g_assert(step->inputs[0]);
    return step->inputs[0]->content | (step->inputs[1] ? step->inputs[1]->content : 0);
}

/* Defines each node by the step that is nearest to the tensor's axes. A step that would define a
 * node again only goes round a cycle of reshapes. */
static void choose_definitions(Search *search)
{
    FSH_LIST(FshTraversalStep *) ready = {0};
    do {
        ready.count = 0;
        FSH_EACH (step, search->steps)
            if (content_of_inputs(step) && !step->outputs[0]->content &&
                !(step->outputs[1] && step->outputs[1]->content))
                FSH_PUSH(search->lowering->arena, ready, step);
        FSH_EACH (step, ready) {
            if (step->outputs[0]->content || (step->outputs[1] && step->outputs[1]->content))
                continue;
            for (int i = 0; i < 2 && step->outputs[i]; i++) {
                step->outputs[i]->definition = step;
                step->outputs[i]->content = content_of_inputs(step);
            }
        }
    } while (ready.count > 0);
}

static void keep_node(Search *search, FshTraversalNode *node)
{
    FshTraversal *traversal = &search->plan->traversal;
    node->id = traversal->nodes.count;
    FSH_PUSH(search->lowering->arena, traversal->nodes, node);
}

/* Adds what `node` derives from, and the node. False if some node would be used twice. */
static bool extract(Search *search, FshTraversalNode *node)
{
    FshTraversalStep *step = node->definition;
    if (node->id >= 0)
        return true;
    if (!step) {
        keep_node(search, node);
        return true;
    }
    for (int i = 0; i < 2 && step->inputs[i]; i++) {
        FshTraversalNode *input = step->inputs[i];
        if (input->use || input->loop_position >= 0)
            return false;
        input->use = step;
        if (!extract(search, input))
            return false;
    }
    for (int i = 0; i < 2 && step->outputs[i]; i++) {
        step->outputs[i]->content = content_of_inputs(step);
        keep_node(search, step->outputs[i]);
    }
    FSH_PUSH(search->lowering->arena, search->plan->traversal.steps, step);
    return true;
}

/* A resize to one element ends the way of its axis. The broadcast that it leaves is like any other.
 */
static bool extract_cut(Search *search, const FshTransform *resize)
{
    FshTraversalNode *input = cuts_to_one(resize) ? node_of(search, resize->inputs[0]) : NULL;
    if (!input || !input->content)
        return true;
    FshTraversalNode *end = new_node(search, resize->outputs[0]);
    FshTraversalStep step = {resize, false, {input}, {end}};
    end->definition = fsh_arena_copy(search->lowering->arena, &step, sizeof step);
    return extract(search, end);
}

static bool covers_exactly(const Search *search, const FshTraversalNode *node)
{
    if (node->loop_position >= 0) {
        unsigned wanted = content_of(search->plan->tensor->loop.items[node->loop_position]);
        return node->content == wanted || (!node->content && wanted == FSH_HOLDS_ITERATION);
    }
    bool is_needed = node->id >= 0 || node->logical_position >= 0;
    return !is_needed || node->use || fsh_is_literal(node->extent, 1);
}

static bool search_traversal(FshLowering *lowering, FshTensorPlan *plan, const FshValGraph *graph)
{
    Search search = {.lowering = lowering, .plan = plan, .graph = graph};
    plan->traversal = (FshTraversal){.is_promoted = graph != NULL};
    FshTransformList own =
        fsh_transforms_between(lowering->arena, plan->tensor->logical, plan->tensor->loop);
    search.resizes = FSH_SELECT(lowering->arena, transform, own, transform->kind == FSH_RESIZE);
    if (!add_ends(&search))
        return false;
    FSH_EACH (resize, search.resizes)
        if (cuts_to_one(resize))
            node_of(&search, resize->inputs[0]);
    explore_backwards(&search);
    choose_definitions(&search);
    return !FSH_ANY(node, search.nodes, node->loop_position >= 0 && !extract(&search, node)) &&
           FSH_ALL(resize, search.resizes, extract_cut(&search, resize)) &&
           FSH_ALL(node, search.nodes, covers_exactly(&search, node));
}

static bool has_promoted_loop(const FshLowering *lowering, const FshTensorPlan *plan)
{
    const FshValGraph *graph = fsh_kernel_graph(lowering->model, FSH_MODE_EXACT);
    for (int i = 0; i < plan->tensor->loop.count; i++) {
        const FshAxis *own = plan->tensor->loop.items[i];
        if (own->kind != FSH_AXIS_BROADCAST && !fsh_mapped(graph, own, plan->loops[i]->promoted))
            return true;
    }
    return false;
}

bool fsh_find_traversal(FshLowering *lowering, FshTensorPlan *plan)
{
    return (has_promoted_loop(lowering, plan) &&
            search_traversal(lowering, plan, fsh_kernel_graph(lowering->model, FSH_MODE_EXACT))) ||
           search_traversal(lowering, plan, NULL);
}
