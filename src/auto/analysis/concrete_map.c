#include "auto/analysis/concrete_map.h"

#include "idmodel/traversal.h"
#include "schedule/match.h"
#include "valgraph/unite.h"

typedef struct {
    FshConcreteMap *map;
    FshAxisPairList exact; /* pairs of copies, in nvFuser's order */
    FshAxisPairList related;
    FshAxisPairList resolutions;
    FshTransformList scheduled; /* copies of the transforms past the logical domains */
} Builder;

FshAxis *fsh_axis_copy(FshConcreteMap *map, FshAxis *original)
{
    FshAxisCopy *copy = g_hash_table_lookup(map->copies, original);
    if (!copy) {
        copy = FSH_NEW(map->arena, FshAxisCopy);
        *copy = (FshAxisCopy){.axis = *original, .original = original};
        copy->axis.id = map->axis_count++;
        g_hash_table_insert(map->copies, original, copy);
        fsh_graph_add_axis(map->exact, &copy->axis);
    }
    return &copy->axis;
}

static FshAxisCopy *group_copy(const FshValGraph *graph, const FshAxis *axis)
{
    return (FshAxisCopy *)graph->axes[fsh_group_of(graph, axis)].axis;
}

static FshTransform *copy_transform(FshConcreteMap *map, const FshTransform *original)
{
    FshTransform *copy = fsh_arena_copy(map->arena, original, sizeof *original);
    copy->id = map->transform_count++;
    for (int i = 0; i < copy->input_count; i++)
        copy->inputs[i] = fsh_axis_copy(map, original->inputs[i]);
    for (int i = 0; i < copy->output_count; i++)
        copy->outputs[i] = fsh_axis_copy(map, original->outputs[i]);
    return copy;
}

static FshAxisList leaves_of(const FshConcreteMap *map, const FshTensor *tensor)
{
    return map->sees_schedule ? tensor->loop : tensor->logical;
}

/* Only the transforms from root to logical go into the exact graph now, so only they propagate. */
static void add_tensor(Builder *builder, FshTensor *tensor, bool is_input)
{
    FshConcreteMap *map = builder->map;
    if (!g_hash_table_add(map->copies, tensor))
        return;
    FSH_EACH (axis, tensor->logical)
        fsh_axis_copy(map, axis);
    if (is_input)
        FSH_PUSH(map->arena, map->inputs, tensor);
    FshTransformList defining = {0};
    if (!is_input && tensor->has_root)
        defining = fsh_transforms_between(map->arena, tensor->root, tensor->logical);
    FSH_EACH (transform, defining)
        fsh_graph_add_transform(map->exact, copy_transform(map, transform));
    FshTransformList scheduled =
        fsh_transforms_between(map->arena, tensor->logical, leaves_of(map, tensor));
    FSH_EACH (transform, scheduled)
        FSH_PUSH(map->arena, builder->scheduled, copy_transform(map, transform));
}

static void add_pair(Builder *builder, FshAxisPairList *pairs, FshAxis *first, FshAxis *second)
{
    FshConcreteMap *map = builder->map;
    FSH_PUSH(map->arena, *pairs,
             (FshAxisPair){fsh_axis_copy(map, first), fsh_axis_copy(map, second)});
}

static FshMatch match_operand(FshArena *scratch, const FshConcreteMap *map,
                              const FshTensor *producer, const FshTensor *consumer,
                              FshPairing pairing)
{
    FshMatch match = {.targets = leaves_of(map, consumer),
                      .subject_loop = leaves_of(map, producer),
                      .table = {.arena = scratch}};
    FshAxisPairList pairs = fsh_pair_axes(scratch, producer, consumer, pairing);
    FSH_EACH (pair, pairs)
        fsh_axis_map_put(&match.table, pair.consumer, pair.producer);
    const FshOp *op = consumer->definition;
    if (map->sees_schedule && pairing == FSH_PAIR_BROADCASTS)
        *(op->kind == FSH_BROADCAST ? &match.target_forwards : &match.subject_forwards) =
            fsh_forwards(scratch, op);
    fsh_match(scratch, &match);
    return match;
}

static FshAxisCopy *copy_of(const Builder *builder, FshAxis *original)
{
    return (FshAxisCopy *)fsh_axis_copy(builder->map, original);
}

static void add_operand(Builder *builder, const FshTensor *producer, const FshTensor *consumer)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshMatch match = match_operand(scratch, builder->map, producer, consumer, FSH_PAIR_EXACT);
    FSH_EACH (entry, match.table.entries)
        if (entry.value)
            add_pair(builder, &builder->exact, entry.key, entry.value);

    match = match_operand(scratch, builder->map, producer, consumer, FSH_PAIR_BROADCASTS);
    FSH_EACH (forward, match.target_forwards)
        add_pair(builder, &builder->related, forward.merge->outputs[0], forward.axis);
    FSH_EACH (entry, match.table.entries) {
        FshAxis *read = entry.value;
        if (!read)
            continue;
        add_pair(builder, &builder->related, read, entry.key);
        copy_of(builder, read)->is_read = true;
        if (fsh_is_broadcast(read) && entry.key->kind == FSH_AXIS_ITERATION &&
            fsh_axis_position(producer->logical, read) >= 0)
            add_pair(builder, &builder->resolutions, read, entry.key);
    }
    FSH_EACH (forward, match.subject_forwards) {
        add_pair(builder, &builder->related, forward.merge->outputs[0], forward.axis);
        copy_of(builder, forward.merge->outputs[0])->is_read |=
            copy_of(builder, forward.axis)->is_read;
    }
}

static void add_sibling(Builder *builder, const FshTensor *first, const FshTensor *sibling)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshMatch match = fsh_match_roots(scratch, sibling->root, leaves_of(builder->map, sibling),
                                     first->root, leaves_of(builder->map, first));
    FSH_EACH (entry, match.table.entries) {
        add_pair(builder, &builder->exact, entry.key, entry.value);
        add_pair(builder, &builder->related, entry.key, entry.value);
    }
}

static void add_op(Builder *builder, const FshOp *op)
{
    FSH_EACH (operand, op->operands)
        if (operand.tensor)
            add_tensor(builder, operand.tensor, true);
    FSH_EACH (consumer, op->outputs) {
        add_tensor(builder, consumer, false);
        if (consumer != op->outputs.items[0])
            add_sibling(builder, op->outputs.items[0], consumer);
        FSH_EACH (operand, op->operands)
            if (operand.tensor)
                add_operand(builder, operand.tensor, consumer);
    }
}

static void join(FshValGraph *graph, const FshAxis *a, const FshAxis *b)
{
    if (!fsh_mapped(graph, a, b))
        fsh_graph_join(graph, a->id, b->id);
}

static bool has_definition_like(const FshValGraph *graph, const FshTransform *transform)
{
    FshOutline outline = fsh_outline_of(transform);
    FSH_EACH_SLOT (slot, graph, fsh_group_of(graph, transform->outputs[0]), FSH_DEFINITIONS) {
        const FshOutline *other = &graph->outlines[slot / FSH_SLOTS];
        if (fsh_signatures_match(graph, &outline, other, FSH_USES) &&
            fsh_signatures_match(graph, &outline, other, FSH_DEFINITIONS))
            return true;
    }
    return false;
}

static void finish(Builder *builder)
{
    FshConcreteMap *map = builder->map;
    map->related = fsh_graph_new(map->arena, map->axis_count, 0);
    for (int id = 0; id < map->axis_count; id++)
        fsh_graph_add_axis(map->related, map->exact->axes[id].axis);
    FSH_EACH (pair, builder->related)
        join(map->related, pair.producer, pair.consumer);
    FSH_EACH (pair, builder->exact)
        join(map->exact, pair.producer, pair.consumer);
    FSH_EACH (transform, builder->scheduled)
        if (!has_definition_like(map->exact, transform))
            fsh_graph_add_transform(map->exact, transform);

    for (int id = 0; id < map->axis_count; id++) {
        const FshAxisCopy *copy = (FshAxisCopy *)map->exact->axes[id].axis;
        FshAxisCopy *group = group_copy(map->exact, &copy->axis);
        join(map->related, &group->axis, &copy->axis);
        group->is_reshaped |= copy->axis.is_rfactor &&
                              fsh_axis_position(copy->axis.tensor->logical, copy->original) >= 0;
    }
    FSH_EACH (pair, builder->resolutions)
        FSH_PUSH(map->arena, group_copy(map->exact, pair.producer)->resolvers, pair.consumer);
    map->marks = fsh_marks_new(map->arena, map->axis_count);
    map->dropped = fsh_marks_new(map->arena, map->axis_count);
}

FshConcreteMap *fsh_concrete_map_new(FshArena *arena, FshOpList ops, FshTensorList outputs,
                                     bool sees_schedule)
{
    FshConcreteMap *map = FSH_NEW(arena, FshConcreteMap);
    map->arena = arena;
    map->sees_schedule = sees_schedule;
    map->copies = fsh_arena_table(arena, NULL, NULL);
    map->exact = fsh_graph_new(arena, 4 * ops.count, 0);

    Builder builder = {.map = map};
    FSH_EACH (op, ops)
        add_op(&builder, op);
    FSH_EACH (output, outputs)
        add_tensor(&builder, output, false);
    finish(&builder);
    return map;
}

FshAxisList fsh_exact_history(FshConcreteMap *map, FshAxisList copies)
{
    fsh_marks_clear(&map->marks);
    return fsh_close_backward(map->arena, map->exact, copies, &map->marks);
}

bool fsh_is_source(const FshConcreteMap *map, const FshAxis *copy)
{
    return map->exact->axes[fsh_group_of(map->exact, copy)].lists[FSH_DEFINITIONS].first ==
           FSH_NONE;
}

/* Adds the other end of each use, or definition, of the group of `axis`. */
static void add_neighbours(FshConcreteMap *map, const FshAxis *axis, FshSide side,
                           FshAxisList *axes)
{
    FSH_EACH_SLOT (slot, map->exact, fsh_group_of(map->exact, axis), side) {
        FshAxisList end = fsh_transform_end(map->exact->transforms[slot / FSH_SLOTS].transform,
                                            side == FSH_USES ? FSH_DEFINITIONS : FSH_USES);
        FSH_PUSH_ALL(map->arena, *axes, end);
    }
}

static bool is_dropped(const FshConcreteMap *map, const FshAxis *axis)
{
    return fsh_is_marked(&map->dropped, fsh_group_of(map->exact, axis));
}

/* Drops what is made from a broadcast that `history` resolves, and then whatever the rest is
 * reshaped from. The groups of `history` must be marked. */
static void drop_incomplete(FshConcreteMap *map, FshAxisList history)
{
    FshAxisList pending = {0};
    FSH_EACH (axis, history)
        FSH_EACH (resolver, group_copy(map->exact, axis)->resolvers)
            if (fsh_is_marked(&map->marks, fsh_group_of(map->exact, resolver)))
                FSH_PUSH(map->arena, pending, axis);
    fsh_marks_clear(&map->dropped);
    while (pending.count > 0) {
        const FshAxis *axis = pending.items[--pending.count];
        FshGroup group = fsh_group_of(map->exact, axis);
        if (fsh_is_marked(&map->marks, group) && fsh_mark(&map->dropped, group))
            add_neighbours(map, axis, FSH_USES, &pending);
    }

    FSH_EACH (axis, history)
        if (group_copy(map->exact, axis)->is_reshaped && !is_dropped(map, axis))
            add_neighbours(map, axis, FSH_DEFINITIONS, &pending);
    FshAxisList reshaped_from = fsh_exact_history(map, pending);
    FSH_EACH (axis, reshaped_from)
        fsh_mark(&map->dropped, fsh_group_of(map->exact, axis));
}

/* How many sources and reshaped axes it is made from: iterations count first, then broadcasts. */
static int64_t breadth(FshConcreteMap *map, FshAxis *copy)
{
    int64_t score = 0;
    FshAxisList pending = {0};
    FSH_PUSH(map->arena, pending, copy);
    fsh_marks_clear(&map->marks);
    while (pending.count > 0) {
        const FshAxis *axis = pending.items[--pending.count];
        if (!fsh_mark(&map->marks, fsh_group_of(map->exact, axis)))
            continue;
        if (fsh_is_source(map, axis) || group_copy(map->exact, axis)->is_reshaped)
            score += fsh_is_broadcast(axis) ? 1 : map->axis_count;
        else
            add_neighbours(map, axis, FSH_DEFINITIONS, &pending);
    }
    return score;
}

static FshAxis *most_resolved(FshConcreteMap *map, FshGroup group)
{
    FshAxisList last = {0};
    fsh_marks_clear(&map->marks);
    FSH_EACH_MEMBER (id, map->related->axis_sets, group) {
        FshAxis *member = map->related->axes[id].axis;
        if (!((FshAxisCopy *)member)->is_read &&
            fsh_mark(&map->marks, fsh_group_of(map->exact, member)))
            FSH_PUSH(map->arena, last, member);
    }
    FshAxis *best = last.count > 0 ? last.items[0] : fsh_group_first(map->related, group);
    if (last.count <= 1)
        return best;

    drop_incomplete(map, fsh_exact_history(map, last));
    int64_t most = 0;
    FSH_EACH (axis, last) {
        int64_t score = is_dropped(map, axis) ? 0 : breadth(map, axis);
        if (score > most) {
            best = axis;
            most = score;
        }
    }
    return best;
}

FshAxis *fsh_concrete_axis(FshConcreteMap *map, const FshAxis *copy)
{
    FshAxisCopy *group = group_copy(map->related, copy);
    if (!group->concrete)
        group->concrete = most_resolved(map, group->axis.id);
    return group->concrete;
}
