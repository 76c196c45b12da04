/* Finds the transforms that take a tensor to the reference's loops, in the exact graph.
 *
 * One search serves all tensors. From the reference it first goes backwards, through every
 * transform whose outputs it has reached, and then forwards from all of that. Each group keeps the
 * transform that reached it first. A tensor then retraces the search from its own axes: it undoes
 * the transforms that were passed forwards, and repeats those that were passed backwards.
 *
 *     X[12]    A = reshape(X, [3, 4])    B = reshape(X, [2, 6])    the reference is B
 *
 * The search passes B's split backwards, to 12, and A's forwards. So A undoes its split, which
 * gives 12, and repeats B's on that. Where a transform takes an axis that the tensor does not have,
 * the tensor borrows it, and is computed again along it. */
#include "schedule/loops_like.h"

#include "ir/notation.h"
#include "schedule/loop_base.h"
#include "schedule/replay.h"
#include "schedule/state.h"
#include "schedule/transform.h"

/* A transform as the search passed it. `near` is the end that it came from. */
typedef struct {
    const FshTransform *transform;
    bool is_forward;
    FshAxisList near;
    FshAxisList far;
} Passage;

enum { UNREACHED, AT_REFERENCE, FIRST_PASSAGE };

typedef struct {
    FshArena *arena;
    FshFusion *fusion;
    const FshValGraph *graph;
    FshAxisList reference;
    FSH_LIST(Passage) passages;
    int *arrivals;      /* by group: FIRST_PASSAGE plus the number of the one that reached it */
    FshIntList reached; /* the groups, in order */
} Search;

static FshAxisList end_of(const FshTransform *transform, bool is_outputs)
{
    return is_outputs ? (FshAxisList){(FshAxis **)transform->outputs, transform->output_count, 0}
                      : (FshAxisList){(FshAxis **)transform->inputs, transform->input_count, 0};
}

static int arrival_at(const Search *search, const FshAxis *axis)
{
    return search->arrivals[fsh_group_of(search->graph, axis)];
}

static void reach(Search *search, FshAxisList axes, int arrival)
{
    FSH_EACH (axis, axes) {
        if (arrival_at(search, axis) != UNREACHED)
            continue;
        search->arrivals[fsh_group_of(search->graph, axis)] = arrival;
        FSH_PUSH(search->arena, search->reached, fsh_group_of(search->graph, axis));
    }
}

static void spread(Search *search, bool is_forward)
{
    for (int next = 0; next < search->reached.count; next++) {
        FshTransformList transforms = (is_forward ? fsh_group_uses : fsh_group_definitions)(
            search->arena, search->graph, search->reached.items[next]);
        FSH_EACH (transform, transforms) {
            Passage passage = {transform, is_forward, end_of(transform, !is_forward),
                               end_of(transform, is_forward)};
            if (FSH_ANY(axis, passage.near, arrival_at(search, axis) == UNREACHED))
                continue;
            reach(search, passage.far, FIRST_PASSAGE + search->passages.count);
            FSH_PUSH(search->arena, search->passages, passage);
        }
    }
}

/* One tensor on its way to the reference. */
typedef struct {
    const Search *search;
    FshTensor *tensor;
    FshTransformList reusable;
    GHashTable *images; /* from a group to the tensor's axis for it */
} Retracing;

static void *key_of(const Search *search, const FshAxis *axis)
{
    return GINT_TO_POINTER(fsh_group_of(search->graph, axis));
}

static FshAxis *image_of(const Retracing *retracing, FshAxis *axis, GError **error)
{
    void *key = key_of(retracing->search, axis);
    if (!g_hash_table_contains(retracing->images, key))
        g_hash_table_insert(
            retracing->images, key,
            fsh_borrow_axis(retracing->search->fusion, retracing->tensor, axis, error));
    return g_hash_table_lookup(retracing->images, key);
}

static bool retrace(const Retracing *retracing, const Passage *passage, GError **error)
{
    const Search *search = retracing->search;
    FshAxis *axes[2] = {0};
    for (int i = 0; i < passage->far.count; i++)
        if (!(axes[i] = image_of(retracing, passage->far.items[i], error)))
            return false;
    FshTransformGroup group = fsh_transform_group_of(search->graph, passage->transform);
    const FshTransform *made = FSH_FIND(own, retracing->reusable,
                                        own->inputs[0] == axes[0] && own->inputs[1] == axes[1] &&
                                            !own->undone != passage->is_forward &&
                                            fsh_transform_group_of(search->graph, own) == group);
    if (!made)
        made = fsh_make_like(search->fusion, passage->transform, axes, passage->is_forward, error);
    for (int i = 0; made && i < made->output_count; i++)
        g_hash_table_insert(retracing->images, key_of(search, passage->near.items[i]),
                            made->outputs[i]);
    return made;
}

FSH_DEFINE_ORDER(latest_first, int, arrival, -arrival)

/* The arrivals on the way from the reference to `starts`. */
static FshIntList way_to(FshArena *arena, const Search *search, FshAxisList starts)
{
    FshIntList way = {0};
    FshAxisList pending = FSH_COPY_LIST(arena, starts);
    while (pending.count > 0) {
        int arrival = arrival_at(search, pending.items[--pending.count]);
        if (arrival < FIRST_PASSAGE || FSH_HAS(way, arrival))
            continue;
        FSH_PUSH(arena, way, arrival);
        FSH_PUSH_ALL(arena, pending, search->passages.items[arrival - FIRST_PASSAGE].near);
    }
    if (way.count > 1)
        qsort(way.items, (size_t)way.count, sizeof(int), latest_first);
    return way;
}

/* Those of `own` that are mapped to the reference, in its order; or fewer. */
static FshAxisList present_images(FshArena *arena, const Search *search, FshAxisList own)
{
    FshAxisList images = {0};
    FSH_EACH (wanted, search->reference) {
        FshAxis *image = FSH_FIND(axis, own, fsh_mapped(search->graph, axis, wanted));
        if (image)
            FSH_PUSH(arena, images, image);
    }
    return images;
}

static bool fail_unrelated(const Search *search, const FshTensor *tensor, const FshAxis *stray,
                           GError **error)
{
    FshArena *arena = search->arena;
    return fsh_fail(error, FSH_ERROR_SCHEDULE, "%s cannot loop over [%s]: %s", tensor->name,
                    fsh_axes_text(arena, search->reference),
                    stray ? fsh_arena_printf(arena, "no transforms lead there from %s (%s)",
                                             fsh_axis_reference(arena, stray),
                                             fsh_axis_text(arena, stray))
                          : "the transforms that lead there would miss or repeat a part of it");
}

/* New loops take the reference's parallel types. */
static bool make_loops(FshArena *arena, const Retracing *retracing, int first_new_id,
                       FshAxisList *loop, GError **error)
{
    FSH_EACH (wanted, retracing->search->reference) {
        FshAxis *image = image_of(retracing, wanted, error);
        if (!image)
            return false;
        if (image->id >= first_new_id)
            fsh_copy_parallel_type(image, wanted);
        FSH_PUSH(arena, *loop, image);
    }
    return true;
}

static bool schedule_like(const Search *search, FshTensor *tensor, bool updates, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisList own = FSH_COPY_LIST(arena, tensor->loop);
    FshAxisList others = updates ? (FshAxisList){0} : fsh_tensor_axes(arena, tensor);
    FSH_PUSH_ALL(arena, own, others);
    FshAxisList loop = present_images(arena, search, own);
    if (loop.count == search->reference.count && fsh_covers_tensor(tensor, loop))
        return fsh_set_loops(search->fusion, tensor, loop, error);

    g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
    Retracing retracing = {search, tensor, .images = images};
    if (!updates)
        retracing.reusable = fsh_tensor_transforms(arena, tensor);
    FshAxisList starts = {0};
    FSH_EACH (axis, updates ? tensor->loop : tensor->root) {
        g_hash_table_insert(images, key_of(search, axis), axis);
        if (axis->kind == FSH_AXIS_BROADCAST)
            continue;
        if (arrival_at(search, axis) == UNREACHED)
            return fail_unrelated(search, tensor, axis, error);
        FSH_PUSH(arena, starts, axis);
    }
    int first_new_id = search->fusion->factory.axis_count;
    FshIntList way = way_to(arena, search, starts);
    FSH_EACH (arrival, way)
        if (!retrace(&retracing, &search->passages.items[arrival - FIRST_PASSAGE], error))
            return false;
    loop.count = 0;
    return make_loops(arena, &retracing, first_new_id, &loop, error) &&
           (fsh_covers_tensor(tensor, loop) || fail_unrelated(search, tensor, NULL, error)) &&
           fsh_set_loops(search->fusion, tensor, loop, error);
}

bool fsh_set_loops_like(FshFusion *fusion, FshTensorList tensors, FshAxisList reference,
                        bool updates, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Search search = {arena, fusion, fsh_present_graph(arena, fusion, false), reference,
                     .arrivals = FSH_NEW_ARRAY(arena, int, fusion->factory.axis_count)};
    reach(&search, reference, AT_REFERENCE);
    spread(&search, false);
    spread(&search, true);
    /* The graph knows only the loops that each tensor had before. */
    bool *is_done = FSH_NEW_ARRAY(arena, bool, fusion->tensors.count);
    FSH_EACH (tensor, tensors) {
        if (tensor->is_input || tensor->logical.count == 0 || is_done[tensor->id])
            continue;
        is_done[tensor->id] = true;
        if (!schedule_like(&search, tensor, updates, error))
            return false;
    }
    return true;
}

static FshIntList mapped_loops(FshArena *arena, const FshValGraph *graph, const FshTensor *tensor,
                               FshAxisList axes)
{
    FshIntList positions = {0};
    FSH_EACH (wanted, axes) {
        const FshAxis *loop = FSH_FIND(axis, tensor->loop, fsh_mapped(graph, axis, wanted));
        if (!loop)
            return (FshIntList){0};
        FSH_PUSH(arena, positions, fsh_axis_position(tensor->loop, loop));
    }
    return positions;
}

FshIntList fsh_loops_for(FshArena *arena, const FshFusion *fusion, const FshTensor *tensor,
                         const FshTransform *model, bool is_backward)
{
    return mapped_loops(arena, fsh_present_graph(arena, fusion, false), tensor,
                        end_of(model, is_backward));
}

/* nvFuser's scheduleLoopDomainsBy: a tensor without the loops for it stays as it is. */
static bool transform_all(FshFusion *fusion, FshTensorList tensors, const FshTransform *model,
                          bool is_backward, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshValGraph *graph = fsh_present_graph(arena, fusion, false);
    FSH_EACH (tensor, tensors) {
        FshIntList positions = mapped_loops(arena, graph, tensor, end_of(model, is_backward));
        if (positions.count > 0 &&
            !fsh_transform_like(fusion, tensor, model, positions, is_backward, error))
            return false;
    }
    return true;
}

bool fsh_propagate_resize(FshFusion *fusion, FshTensor *resized, GError **error)
{
    const FshOp *op = resized->definition;
    if (!op || !fsh_op_has(op, FSH_RESIZES))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is no slice or pad, so it has no resize to propagate; a cat has a pad "
                        "for each of its parts, which `show` names",
                        resized->name);
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTensor *producer = op->operands.items[0].tensor;
    const bool *is_upstream = fsh_mark_upstream(arena, fusion, (FshTensorList){&producer, 1, 1});
    FshTensorList tensors = FSH_SELECT(arena, tensor, fsh_dataflow(fusion)->tensors,
                                       is_upstream[tensor->id] && !tensor->is_input &&
                                           fsh_same_kernel(tensor, resized));
    return tensors.count == 0 ||
           (fsh_set_loops_like(fusion, tensors, producer->loop, true, error) &&
            FSH_ALL(axis, resized->logical,
                    !axis->definition ||
                        transform_all(fusion, tensors, axis->definition, false, error)));
}

/* The live tensors of its kernel that are computed from `source`, in topological order. */
static FshTensorList downstream_of(FshArena *arena, const FshFusion *fusion,
                                   const FshTensor *source)
{
    const FshDataflow *flow = fsh_dataflow(fusion);
    bool *is_after = FSH_NEW_ARRAY(arena, bool, fusion->tensors.count);
    FSH_EACH (tensor, flow->tensors)
        if (tensor == source || is_after[tensor->id])
            FSH_EACH (consumer, flow->consumers[tensor->id])
                is_after[consumer->id] |= fsh_same_kernel(tensor, consumer);
    return FSH_SELECT(arena, tensor, flow->tensors, is_after[tensor->id]);
}

/* By group: whether it, or something made from it, is resized or reduced. */
static bool *mark_needed_groups(FshArena *arena, const FshFusion *fusion, const FshValGraph *graph)
{
    bool *is_needed = FSH_NEW_ARRAY(arena, bool, fusion->factory.axis_count);
    FshAxisList pending = {0};
    FSH_EACH (tensor, fsh_dataflow(fusion)->tensors) {
        FshAxisList axes = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, axes) {
            if (axis->kind == FSH_AXIS_REDUCTION)
                FSH_PUSH(arena, pending, axis);
            if (axis->definition && axis->definition->kind == FSH_RESIZE)
                FSH_PUSH(arena, pending, fsh_as_printed(axis->definition)->inputs[0]);
        }
    }
    while (pending.count > 0) {
        FshGroup group = fsh_group_of(graph, pending.items[--pending.count]);
        if (is_needed[group])
            continue;
        is_needed[group] = true;
        FshTransformList definitions = fsh_group_definitions(arena, graph, group);
        FSH_EACH (definition, definitions)
            for (int i = 0; i < definition->input_count; i++)
                FSH_PUSH(arena, pending, definition->inputs[i]);
    }
    return is_needed;
}

bool fsh_cancel_reshapes(FshFusion *fusion, const FshTensor *source, bool keeps_innermost,
                         GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshValGraph *graph = fsh_present_graph(arena, fusion, false);
    const bool *is_needed = mark_needed_groups(arena, fusion, graph);
    FshTensorList after = downstream_of(arena, fusion, source);
    for (int at = after.count - 1; at >= 0; at--) {
        FshTensor *reshaped = after.items[at];
        if (reshaped->definition->kind != FSH_RESHAPE)
            continue;
        FshTensorList followers = downstream_of(arena, fusion, reshaped);
        FSH_PUSH(arena, followers, reshaped);
        FshTransformList all = fsh_transforms_between(arena, reshaped->root, reshaped->logical);
        FshTransformList kept = fsh_transforms_between(
            arena, reshaped->root, (FshAxisList){&FSH_LAST(reshaped->logical), keeps_innermost, 0});
        for (int i = all.count - 1; i >= 0; i--) {
            const FshTransform *transform = all.items[i];
            FshAxisList outputs = end_of(transform, true);
            if (FSH_HAS(kept, transform) ||
                FSH_ANY(axis, outputs,
                        is_needed[fsh_group_of(graph, axis)] || !FSH_HAS(reshaped->loop, axis)))
                continue;
            if (!transform_all(fusion, followers, transform, true, error))
                return false;
        }
    }
    return true;
}
