/* A ValGraph's storage: its nodes, and its lists of uses and definitions. */
#include "valgraph/graph.h"

#include "valgraph/unite.h"

static void free_graph(void *data)
{
    FshValGraph *graph = data;
    g_array_unref(graph->links);
    g_array_unref(graph->refusals);
    g_array_unref(graph->tasks);
    g_array_unref(graph->pairs);
    g_hash_table_unref(graph->extent_sets);
}

/* `fields`, with empty records. */
static FshValGraph *adopt_graph(FshArena *arena, FshValGraph fields)
{
    FshValGraph *graph = fsh_arena_copy(arena, &fields, sizeof fields);
    graph->arena = arena;
    graph->links = g_array_new(false, false, sizeof(FshLink));
    graph->refusals = g_array_new(false, false, sizeof(FshRefusal));
    graph->tasks = g_array_new(false, false, sizeof(FshGraphTask));
    graph->pairs = g_array_new(false, false, sizeof(FshSlotPair));
    graph->extent_sets =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return fsh_arena_adopt(arena, graph, free_graph);
}

static FshMember singleton(int id)
{
    return (FshMember){id, FSH_NONE, {id, id}, 1};
}

/* A copy of `count` items, with room for `capacity`. */
static void *enlarged(FshArena *arena, const void *items, int count, int capacity, size_t bytes)
{
    void *larger = fsh_arena_alloc(arena, (size_t)capacity * bytes);
    return count ? memcpy(larger, items, (size_t)count * bytes) : larger;
}

#define ENLARGE(graph, field, count, capacity)                                                     \
    ((graph)->field =                                                                              \
         enlarged((graph)->arena, (graph)->field, count, capacity, sizeof *(graph)->field))

/* Both give the graph arrays of its own. */
static void move_axes(FshValGraph *graph, int capacity)
{
    ENLARGE(graph, axes, graph->axis_capacity, capacity);
    ENLARGE(graph, axis_sets, graph->axis_capacity, capacity);
    graph->axis_capacity = capacity;
}

static void move_transforms(FshValGraph *graph, int capacity)
{
    int count = graph->transform_capacity;
    ENLARGE(graph, transforms, count, capacity);
    ENLARGE(graph, transform_sets, count, capacity);
    ENLARGE(graph, outlines, count, capacity);
    for (int table = 0; table < fsh_table_count(graph); table++) {
        ENLARGE(graph, signatures[table], count, capacity);
        ENLARGE(graph, buckets[table], count, capacity);
    }
    graph->transform_capacity = capacity;
}

/* The spare sixteenth is for what promotion adds. */
static int larger_capacity(int capacity, int count)
{
    return MAX(count + count / 16, 2 * capacity);
}

static void reserve_axes(FshValGraph *graph, int count)
{
    int old_capacity = graph->axis_capacity;
    if (count <= old_capacity)
        return;
    move_axes(graph, larger_capacity(old_capacity, count));
    for (int id = old_capacity; id < graph->axis_capacity; id++) {
        graph->axes[id] = (FshAxisNode){NULL, {{FSH_NONE, FSH_NONE}, {FSH_NONE, FSH_NONE}}};
        graph->axis_sets[id] = singleton(id);
    }
}

static void reserve_transforms(FshValGraph *graph, int count)
{
    int old_capacity = graph->transform_capacity;
    if (count <= old_capacity)
        return;
    move_transforms(graph, larger_capacity(old_capacity, count));
    for (int id = old_capacity; id < graph->transform_capacity; id++)
        graph->transform_sets[id] = singleton(id);

    for (int table = 0; table < fsh_table_count(graph); table++) {
        for (int bucket = 0; bucket < graph->transform_capacity; bucket++)
            graph->buckets[table][bucket] = FSH_NONE;
        for (int id = 0; id < old_capacity; id++)
            if (graph->transforms[id].transform && graph->transform_sets[id].group == id)
                fsh_signature_insert(graph, id, table);
    }
}

static FshValGraph *sized_graph(FshArena *arena, bool propagates, int axis_count,
                                int transform_count)
{
    FshValGraph *graph = adopt_graph(arena, (FshValGraph){.propagates = propagates});
    reserve_axes(graph, MAX(axis_count, 1));
    reserve_transforms(graph, MAX(transform_count, 1));
    return graph;
}

FshValGraph *fsh_graph_new(FshArena *arena, int axis_count, int transform_count)
{
    return sized_graph(arena, true, axis_count, transform_count);
}

FshValGraph *fsh_graph_copy(FshArena *arena, const FshValGraph *graph)
{
    FshValGraph *copy = adopt_graph(arena, *graph);
    move_axes(copy, graph->axis_capacity);
    move_transforms(copy, graph->transform_capacity);
    copy->vetoes = false;
    copy->base = graph;
    copy->inherited_links = graph->inherited_links + (int)graph->links->len;
    g_array_append_vals(copy->refusals, graph->refusals->data, graph->refusals->len);
    return copy;
}

static void add_outlined(FshValGraph *graph, int id, FshTransform *transform, FshOutline outline)
{
    graph->outlines[id] = outline;
    FshTransformNode *node = &graph->transforms[id];
    node->transform = transform;
    node->first_entry = FSH_NONE;
    node->age = graph->clock++;

    for (int k = 0; k < FSH_SLOTS; k++) {
        if (outline.axes[k] == FSH_NONE)
            continue;
        FshGroup owner = fsh_group_at(graph, outline.axes[k]);
        if (fsh_find_entry(graph, id, owner, fsh_slot_side(k)) != FSH_NONE)
            continue;
        fsh_slot_append(graph, FSH_SLOTS * id + k, owner);
        node->slots[k].next_entry = node->first_entry;
        node->first_entry = FSH_SLOTS * id + k;
    }
    for (int table = 0; table < fsh_table_count(graph); table++)
        fsh_signature_insert(graph, id, table);
}

FshValGraph *fsh_graph_singletons(FshArena *arena, const FshValGraph *graph, bool propagates)
{
    int axis_count = graph->axis_capacity;
    int transform_count = graph->transform_capacity;
    while (axis_count > 0 && !graph->axes[axis_count - 1].axis)
        axis_count--;
    while (transform_count > 0 && !graph->transforms[transform_count - 1].transform)
        transform_count--;

    FshValGraph *result = sized_graph(arena, propagates, axis_count, transform_count);
    for (int id = 0; id < axis_count; id++)
        result->axes[id].axis = graph->axes[id].axis;
    for (int id = 0; id < transform_count; id++)
        if (graph->transforms[id].transform)
            add_outlined(result, id, graph->transforms[id].transform, graph->outlines[id]);
    return result;
}

void fsh_graph_add_axis(FshValGraph *graph, FshAxis *axis)
{
    reserve_axes(graph, axis->id + 1);
    graph->axes[axis->id].axis = axis;
}

void fsh_graph_add_transform(FshValGraph *graph, FshTransform *transform)
{
    reserve_transforms(graph, transform->id + 1);
    add_outlined(graph, transform->id, transform, fsh_outline_of(transform));
}

void fsh_slot_append(FshValGraph *graph, int slot, FshGroup owner)
{
    FshEnds *list = &graph->axes[owner].lists[fsh_slot_side(slot)];
    FshListSlot *entry = fsh_graph_slot(graph, slot);
    entry->owner = owner;
    entry->next = FSH_NONE;
    entry->previous = list->last;
    if (list->last == FSH_NONE) {
        entry->order = 0;
        list->first = slot;
    } else {
        entry->order = fsh_graph_slot(graph, list->last)->order + 1;
        fsh_graph_slot(graph, list->last)->next = slot;
    }
    list->last = slot;
}

void fsh_slot_prepend(FshValGraph *graph, int slot, FshGroup owner)
{
    FshEnds *list = &graph->axes[owner].lists[fsh_slot_side(slot)];
    if (list->first == FSH_NONE) {
        fsh_slot_append(graph, slot, owner);
        return;
    }
    FshListSlot *entry = fsh_graph_slot(graph, slot);
    entry->owner = owner;
    entry->next = list->first;
    entry->previous = FSH_NONE;
    entry->order = fsh_graph_slot(graph, list->first)->order - 1;
    fsh_graph_slot(graph, list->first)->previous = slot;
    list->first = slot;
}

void fsh_slot_unlink(FshValGraph *graph, int slot)
{
    const FshListSlot *entry = fsh_graph_slot(graph, slot);
    FshEnds *list = &graph->axes[entry->owner].lists[fsh_slot_side(slot)];
    if (entry->previous == FSH_NONE)
        list->first = entry->next;
    else
        fsh_graph_slot(graph, entry->previous)->next = entry->next;
    if (entry->next == FSH_NONE)
        list->last = entry->previous;
    else
        fsh_graph_slot(graph, entry->next)->previous = entry->previous;
}

int fsh_find_entry(const FshValGraph *graph, FshTransformGroup group, FshGroup owner, FshSide side)
{
    int slot = graph->transforms[group].first_entry;
    while (slot != FSH_NONE &&
           (fsh_graph_slot(graph, slot)->owner != owner || fsh_slot_side(slot) != side))
        slot = fsh_graph_slot(graph, slot)->next_entry;
    return slot;
}
