#include "idmodel/traversal.h"

#include "valgraph/graph.h"

/* Tarjan's algorithm, with its recursion spelled out. */
typedef struct {
    FshGroup group;
    int slot;   /* the use being followed */
    int output; /* of that use */
} Frame;

typedef struct {
    const FshValGraph *graph;
    FshArena *arena;
    int *components; /* 0 until the group is in one */
    int *index;      /* 0 until the group is seen */
    int *low;
    int seen;
    FshIntList open;
    FSH_LIST(Frame) frames;
} Tarjan;

static void enter(Tarjan *search, FshGroup group)
{
    search->index[group] = search->low[group] = ++search->seen;
    FSH_PUSH(search->arena, search->open, group);
    FSH_PUSH(search->arena, search->frames,
             (Frame){group, search->graph->axes[group].lists[FSH_USES].first, 0});
}

static void leave(Tarjan *search)
{
    FshGroup group = search->frames.items[--search->frames.count].group;
    if (search->low[group] == search->index[group]) {
        while (!search->components[group])
            search->components[search->open.items[--search->open.count]] = search->index[group];
    } else {
        FshGroup parent = FSH_LAST(search->frames).group;
        search->low[parent] = MIN(search->low[parent], search->low[group]);
    }
}

static void follow_next_use(Tarjan *search)
{
    const FshValGraph *graph = search->graph;
    Frame *frame = &FSH_LAST(search->frames);
    const int *outputs =
        fsh_outline_end(&graph->outlines[frame->slot / FSH_SLOTS], FSH_DEFINITIONS);
    FshGroup next = fsh_group_at(graph, outputs[frame->output]);
    if (++frame->output == FSH_END_SLOTS || outputs[frame->output] == FSH_NONE)
        *frame = (Frame){frame->group, fsh_graph_slot(graph, frame->slot)->next, 0};

    if (!search->index[next])
        enter(search, next);
    else if (!search->components[next])
        search->low[frame->group] = MIN(search->low[frame->group], search->index[next]);
}

int *fsh_graph_components(FshArena *arena, const FshValGraph *graph)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    Tarjan search = {
        .graph = graph,
        .arena = scratch,
        .components = FSH_NEW_ARRAY(arena, int, graph->axis_capacity),
        .index = FSH_NEW_ARRAY(scratch, int, graph->axis_capacity),
        .low = FSH_NEW_ARRAY(scratch, int, graph->axis_capacity),
    };
    FshIntList groups = fsh_graph_groups(scratch, graph);
    FSH_EACH (group, groups) {
        if (!search.index[group])
            enter(&search, group);
        while (search.frames.count > 0) {
            if (FSH_LAST(search.frames).slot == FSH_NONE)
                leave(&search);
            else
                follow_next_use(&search);
        }
    }
    return search.components;
}

/* Kahn's algorithm. A group does not wait for a definition that lies on a cycle through it. */
typedef struct {
    const FshValGraph *graph;
    FshArena *scratch;
    const int *components;
    int *awaited;     /* by group: definitions still to come */
    bool *is_queued;  /* by group */
    bool *is_visited; /* by group */
    bool *is_ordered; /* by transform group */
    FshIntList queue;
    int next;
} Ordering;

static void enqueue(Ordering *ordering, FshGroup group)
{
    if (!ordering->is_queued[group]) {
        ordering->is_queued[group] = true;
        FSH_PUSH(ordering->scratch, ordering->queue, group);
    }
}

static bool closes_cycle(const Ordering *ordering, const FshOutline *definition, FshGroup group)
{
    FSH_EACH_AT_END (input, definition, FSH_USES)
        if (ordering->components[fsh_group_at(ordering->graph, input)] ==
            ordering->components[group])
            return true;
    return false;
}

static bool is_ready(const Ordering *ordering, const FshOutline *transform)
{
    FSH_EACH_AT_END (input, transform, FSH_USES)
        if (!ordering->is_visited[fsh_group_at(ordering->graph, input)])
            return false;
    return true;
}

static void release_outputs(Ordering *ordering, const FshOutline *transform)
{
    FSH_EACH_AT_END (id, transform, FSH_DEFINITIONS) {
        FshGroup output = fsh_group_at(ordering->graph, id);
        ordering->awaited[output] -= !closes_cycle(ordering, transform, output);
        if (ordering->awaited[output] <= 0)
            enqueue(ordering, output);
    }
}

static void drain(Ordering *ordering, FshArena *arena, FshIntList *order)
{
    const FshValGraph *graph = ordering->graph;
    while (ordering->next < ordering->queue.count) {
        FshGroup group = ordering->queue.items[ordering->next++];
        ordering->is_visited[group] = true;
        FSH_EACH_SLOT (slot, graph, group, FSH_USES) {
            FshTransformGroup use = fsh_slot_group(graph, slot);
            const FshOutline *transform = fsh_first_outline(graph, use);
            if (ordering->is_ordered[use] || !is_ready(ordering, transform))
                continue;
            ordering->is_ordered[use] = true;
            FSH_PUSH(arena, *order, fsh_first_transform_id(graph, use));
            release_outputs(ordering, transform);
        }
    }
}

FshIntList fsh_graph_order(FshArena *arena, const FshValGraph *graph, FshIntList sources)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    Ordering ordering = {
        .graph = graph,
        .scratch = scratch,
        .components = fsh_graph_components(scratch, graph),
        .awaited = FSH_NEW_ARRAY(scratch, int, graph->axis_capacity),
        .is_queued = FSH_NEW_ARRAY(scratch, bool, graph->axis_capacity),
        .is_visited = FSH_NEW_ARRAY(scratch, bool, graph->axis_capacity),
        .is_ordered = FSH_NEW_ARRAY(scratch, bool, graph->transform_capacity),
    };
    FSH_EACH (group, sources)
        enqueue(&ordering, group);
    FshIntList groups = fsh_graph_groups(scratch, graph);
    FSH_EACH (group, groups) {
        FSH_EACH_SLOT (slot, graph, group, FSH_DEFINITIONS)
            ordering.awaited[group] +=
                !closes_cycle(&ordering, &graph->outlines[slot / FSH_SLOTS], group);
        if (graph->axes[group].lists[FSH_DEFINITIONS].first == FSH_NONE)
            enqueue(&ordering, group);
    }

    FshIntList order = {0};
    drain(&ordering, arena, &order);
    /* A cycle that nothing enters starts at its oldest axis. */
    FSH_EACH (group, groups) {
        enqueue(&ordering, group);
        drain(&ordering, arena, &order);
    }
    return order;
}

static void add_unseen(FshArena *arena, const FshValGraph *graph, FshAxisList *closure,
                       FshAxis *axis, FshMarks *marks)
{
    if (fsh_mark(marks, fsh_group_of(graph, axis)))
        FSH_PUSH(arena, *closure, axis);
}

FshAxisList fsh_close_backward(FshArena *arena, const FshValGraph *graph, FshAxisList axes,
                               FshMarks *marks)
{
    FshAxisList closure = {0};
    FSH_EACH (axis, axes)
        add_unseen(arena, graph, &closure, axis, marks);
    for (int next = 0; next < closure.count; next++) {
        FshGroup group = fsh_group_of(graph, closure.items[next]);
        FSH_EACH_SLOT (slot, graph, group, FSH_DEFINITIONS) {
            const FshTransform *definition = graph->transforms[slot / FSH_SLOTS].transform;
            for (int i = 0; i < definition->input_count; i++)
                add_unseen(arena, graph, &closure, definition->inputs[i], marks);
        }
    }
    return closure;
}
