/* A replay matches what is shared, creates what is missing, then salvages the old schedule. */
#include "schedule/replay.h"

#include "ir/notation.h"
#include "schedule/transform.h"

typedef struct {
    FshArena *arena;
    FshFusion *fusion;
    FshAxisMap images; /* from the source's axes to the subject's */
    FshAxisMap leaves; /* the subject's axes that nothing takes so far */
} Replay;

FshTransform *fsh_repeat_on_images(FshFusion *fusion, FshAxisMap *images, const FshTransform *model)
{
    FshAxis *inputs[2] = {0};
    for (int i = 0; i < model->input_count; i++)
        inputs[i] = fsh_axis_map_get(images, model->inputs[i]);
    FshTransform *copy = fsh_transform_repeat(&fusion->factory, model, inputs);
    for (int i = 0; i < model->output_count; i++)
        fsh_axis_map_put(images, model->outputs[i], copy->outputs[i]);
    return copy;
}

void fsh_copy_parallel_type(FshAxis *axis, const FshAxis *model)
{
    axis->parallel = model->parallel;
    axis->parallelized_by = model->parallelized_by;
    axis->is_warp_padded = model->is_warp_padded;
    axis->warp_padded_size = model->warp_padded_size;
}

static bool create_transform(Replay *replay, const FshTransform *model, GError **error)
{
    FshAxis *first = fsh_axis_map_get(&replay->images, model->inputs[0]);
    FshAxis *last = fsh_axis_map_get(&replay->images, model->inputs[model->input_count - 1]);
    if (model->kind == FSH_RESIZE || !first || !last) {
        bool passes =
            model->kind == FSH_RESIZE ||
            (model->kind == FSH_MERGE && model->inputs[first ? 1 : 0]->kind == FSH_AXIS_BROADCAST);
        if (passes && (first || last))
            fsh_axis_map_put(&replay->images, model->outputs[0], first ? first : last);
        return true;
    }
    if (model->kind == FSH_MERGE && !fsh_check_merge(first, last, error))
        return false;
    const FshTransform *copy = fsh_repeat_on_images(replay->fusion, &replay->images, model);
    fsh_axis_map_put(&replay->leaves, first, NULL);
    fsh_axis_map_put(&replay->leaves, last, NULL);
    for (int i = 0; i < copy->output_count; i++)
        fsh_axis_map_add(&replay->leaves, copy->outputs[i]);
    return true;
}

static bool create_missing(Replay *replay, const FshMatch *match, GError **error)
{
    replay->leaves = match->frontier;
    FSH_EACH (entry, match->table.entries)
        if (entry.value && fsh_axis_map_get(&replay->leaves, entry.value))
            fsh_axis_map_put(&replay->images, entry.key, entry.value);
    FshTransformList history = fsh_axis_history(replay->arena, match->targets);
    return FSH_ALL(transform, history, create_transform(replay, transform, error));
}

static FshAxisList members(FshArena *arena, const FshAxisMap *set)
{
    FshAxisList axes = {0};
    FSH_EACH (entry, set->entries)
        if (entry.value)
            FSH_PUSH(arena, axes, entry.key);
    return axes;
}

/* Plays the subject's old transforms on what the `placed` images leave of its `base` domain. */
static FshMatch salvage(Replay *replay, const FshTensor *subject, FshAxisList base,
                        FshAxisList placed)
{
    FshArena *arena = replay->arena;
    FshAxisList leaves = members(arena, &replay->leaves);
    FshAxisMap used = fsh_axis_ancestors(arena, leaves);
    FshMatch old = {
        .targets = subject->loop, .subject_loop = subject->loop, .table = {.arena = arena}};
    FSH_EACH (leaf, leaves)
        if (fsh_axis_position(placed, leaf) < 0)
            fsh_axis_map_add(&old.table, leaf);
    FSH_EACH (axis, base)
        if (!fsh_axis_map_get(&used, axis))
            fsh_axis_map_add(&old.table, axis);
    fsh_match(arena, &old);
    return old;
}

static void take_leaf(FshArena *arena, FshAxisMap *leaves, FshAxis *axis, FshAxisList *loop)
{
    if (axis && fsh_axis_map_get(leaves, axis)) {
        fsh_axis_map_put(leaves, axis, NULL);
        FSH_PUSH(arena, *loop, axis);
    }
}

static void take_rest_in_order(FshArena *arena, FshAxisMap *leaves, FshAxisList base,
                               FshAxisList *loop)
{
    FshAxisList rest = members(arena, leaves);
    if (!rest.count)
        return;
    const uint64_t *ancestry = fsh_axis_ancestry(arena, base, rest, true);
    for (int position = 0; position < base.count; position++)
        for (int i = 0; i < rest.count; i++)
            if (ancestry[i] & fsh_bit(position))
                take_leaf(arena, leaves, rest.items[i], loop);
}

static bool fail_conflict(const FshTensor *source, const FshTensor *subject,
                          const FshTransform *conflict, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "the loops of %s contradict a transform that is part of the definition of %s "
                    "(%s); `propagate %s` first, so that %s starts with the same transform",
                    source->name, subject->name, fsh_transform_text(arena, conflict), subject->name,
                    source->name);
}

static FshAxisList replay_targets(FshArena *arena, const FshTensor *source, FshDirection direction,
                                  int position)
{
    FshAxisList targets = {0};
    for (int i = 0; i < position; i++)
        if (direction == FSH_TO_PRODUCER || source->loop.items[i]->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(arena, targets, source->loop.items[i]);
    return targets;
}

bool fsh_replay(FshFusion *fusion, FshTensor *producer, FshTensor *consumer, FshDirection direction,
                int *position, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    bool to_producer = direction == FSH_TO_PRODUCER;
    const FshTensor *source = to_producer ? consumer : producer;
    FshTensor *subject = to_producer ? producer : consumer;
    FshAxisList base = to_producer ? subject->logical : subject->root;
    FshAxisList targets = replay_targets(arena, source, direction, *position);

    FshMatch match = fsh_match_pair(arena, producer, consumer, direction, targets);
    if (match.conflict)
        return fail_conflict(source, subject, match.conflict, error);
    Replay replay = {.arena = arena, .fusion = fusion, .images = {.arena = arena}};
    if (!create_missing(&replay, &match, error))
        return false;

    FshAxisList loop = {0};
    FSH_EACH (target, targets) {
        FshAxis *image = fsh_axis_map_get(&replay.images, target);
        if (image)
            FSH_PUSH(arena, loop, image);
    }
    *position = loop.count;

    FshMatch old = salvage(&replay, subject, base, loop);
    if (old.conflict)
        return fail_conflict(source, subject, old.conflict, error);
    FSH_EACH (axis, source->loop)
        take_leaf(arena, &old.frontier, fsh_axis_map_get(&replay.images, axis), &loop);
    if (!to_producer)
        *position = loop.count;
    FSH_EACH (axis, subject->loop)
        take_leaf(arena, &old.frontier, axis, &loop);
    take_rest_in_order(arena, &old.frontier, base, &loop);
    return fsh_set_loops(fusion, subject, loop, error);
}

/* The images of `axes`, through `transforms` where they have none yet. Reductions have no image in
 * a copy, and are left out. */
static FshAxisList derive_images(FshFusion *fusion, FshAxisMap *images, FshTransformList transforms,
                                 FshAxisList axes, bool copies_parallel_types)
{
    FSH_EACH (model, transforms) {
        if (fsh_axis_map_get(images, model->outputs[0]) ||
            !fsh_axis_map_get(images, model->inputs[0]) ||
            !fsh_axis_map_get(images, model->inputs[model->input_count - 1]))
            continue;
        const FshTransform *copy = fsh_repeat_on_images(fusion, images, model);
        for (int i = 0; copies_parallel_types && i < model->output_count; i++)
            fsh_copy_parallel_type(copy->outputs[i], model->outputs[i]);
    }
    FshAxisList result = {0};
    FSH_EACH (axis, axes)
        if (fsh_axis_map_get(images, axis))
            FSH_PUSH(images->arena, result, fsh_axis_map_get(images, axis));
    return result;
}

bool fsh_replay_sibling(FshFusion *fusion, const FshTensor *source, FshTensor *sibling,
                        bool copies_parallel_types, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshMatch fixed =
        fsh_match_roots(arena, source->root, source->logical, sibling->root, sibling->logical);
    FshAxisList loop = derive_images(fusion, &fixed.table, fsh_axis_history(arena, source->loop),
                                     source->loop, copies_parallel_types);
    return fsh_set_loops(fusion, sibling, loop, error);
}

void fsh_replay_allocation(FshFusion *fusion, const FshTensor *source, FshTensor *copy)
{
    if (!source->has_allocation)
        return;
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshMatch match = fsh_match_roots(arena, fsh_visible_axes(arena, source), source->loop,
                                     copy->root, copy->loop);
    FshTransformList transforms = fsh_axis_history(arena, source->allocation);
    FshAxisList axes = derive_images(fusion, &match.table, transforms, source->allocation, false);
    int reductions = FSH_SUM(int, axis, source->allocation, axis->kind == FSH_AXIS_REDUCTION);
    /* An allocation domain upstream of the logical one has no counterpart in the copy. */
    if (axes.count + reductions == source->allocation.count)
        fsh_set_allocation(fusion, copy, axes);
}
