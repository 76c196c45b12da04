/* Mapping two axes in a ValGraph: the union, and all that propagates from it.
 *
 * nvFuser recurses. A stack of tasks visits the same pairs in the same order, which matters
 * wherever a veto or the backward test of a merge depends on what was mapped first. */
#include "valgraph/unite.h"

/* The tables in which alike transforms with mapped ends meet. */

static uint32_t mix(uint32_t hash, int value)
{
    uint64_t both = (uint64_t)hash << 32 | (uint32_t)(value + 1);
    return (uint32_t)(both * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

FshOutline fsh_outline_of(const FshTransform *transform)
{
    FshOutline outline = {.kind = transform->kind};
    if (transform->kind == FSH_SPLIT)
        outline = (FshOutline){{0}, FSH_SPLIT, {transform->factor->id, transform->factor_is_inner}};
    else if (transform->kind == FSH_RESIZE)
        outline = (FshOutline){{0}, FSH_RESIZE, {transform->left->id, transform->right->id}};
    for (int slot = 0; slot < FSH_SLOTS; slot++) {
        FshAxisList end = fsh_transform_end(transform, fsh_slot_side(slot));
        int position = slot % FSH_END_SLOTS;
        outline.axes[slot] = position < end.count ? end.items[position]->id : FSH_NONE;
    }
    return outline;
}

static bool is_key(const FshValGraph *graph, const FshOutline *outline, int slot, FshSide table)
{
    return outline->axes[slot] != FSH_NONE && (fsh_slot_side(slot) == table || !graph->propagates);
}

static int *bucket_of(const FshValGraph *graph, uint32_t hash, FshSide table)
{
    return &graph->buckets[table][(uint64_t)hash * (uint64_t)graph->transform_capacity >> 32];
}

void fsh_signature_insert(FshValGraph *graph, FshTransformGroup group, FshSide table)
{
    const FshOutline *outline = fsh_first_outline(graph, group);
    uint32_t hash = mix(mix(outline->kind, outline->parameters[0]), outline->parameters[1]);
    for (int slot = 0; slot < FSH_SLOTS; slot++)
        if (is_key(graph, outline, slot, table))
            hash = mix(hash, fsh_group_at(graph, outline->axes[slot]));
    int *bucket = bucket_of(graph, hash, table);
    graph->signatures[table][group] = (FshSignature){hash, *bucket};
    *bucket = group;
}

static void signature_remove(FshValGraph *graph, FshTransformGroup group, FshSide table)
{
    FshSignature *signatures = graph->signatures[table];
    int *place = bucket_of(graph, signatures[group].hash, table);
    while (*place != group)
        place = &signatures[*place].next;
    *place = signatures[group].next;
}

/* The other groups with the hash of `group`, one by one. It starts from FSH_NONE and ends with it.
 */
static FshTransformGroup next_lookalike(const FshValGraph *graph, FshTransformGroup group,
                                        FshTransformGroup previous, FshSide table)
{
    const FshSignature *signatures = graph->signatures[table];
    uint32_t hash = signatures[group].hash;
    int next = previous == FSH_NONE ? *bucket_of(graph, hash, table) : signatures[previous].next;
    while (next != FSH_NONE && (next == group || signatures[next].hash != hash))
        next = signatures[next].next;
    return next;
}

bool fsh_signatures_match(const FshValGraph *graph, const FshOutline *a, const FshOutline *b,
                          FshSide side)
{
    if (a->kind != b->kind || a->parameters[0] != b->parameters[0] ||
        a->parameters[1] != b->parameters[1])
        return false;
    for (int slot = 0; slot < FSH_SLOTS; slot++)
        if (is_key(graph, a, slot, side) &&
            fsh_group_at(graph, a->axes[slot]) != fsh_group_at(graph, b->axes[slot]))
            return false;
    return true;
}

/* A union: `sides[0]` is listed first, and `small` takes the name of `large`. */
typedef struct {
    FshGroup sides[2];
    FshGroup small;
    FshGroup large;
} Union;

/* Ties keep the older name, so an axis that promotion adds never renames a group. */
static Union plan_union(const FshMember *sets, int first, int second)
{
    bool first_stays = sets[first].size != sets[second].size ? sets[first].size > sets[second].size
                                                             : first < second;
    return (Union){{first, second}, first_stays ? second : first, first_stays ? first : second};
}

static void join_members(FshMember *sets, const Union *plan)
{
    FSH_EACH_MEMBER (id, sets, plan->small)
        sets[id].group = plan->large;
    FshEnds first = sets[plan->sides[0]].members;
    FshEnds second = sets[plan->sides[1]].members;
    sets[first.last].next = second.first;
    sets[plan->large].members = (FshEnds){first.first, second.last};
    sets[plan->large].size += sets[plan->small].size;
}

static void unite_transforms(FshValGraph *graph, int a, int b)
{
    Union plan = plan_union(graph->transform_sets, graph->transform_sets[a].group,
                            graph->transform_sets[b].group);
    if (plan.small == plan.large)
        return;
    for (int side = 0; side < fsh_table_count(graph); side++) {
        signature_remove(graph, plan.small, side);
        signature_remove(graph, plan.large, side);
    }
    int entries[2] = {graph->transforms[plan.sides[0]].first_entry,
                      graph->transforms[plan.sides[1]].first_entry};
    join_members(graph->transform_sets, &plan);

    /* The united group is listed once, at the end, wherever either was listed. */
    FshTransformNode *node = &graph->transforms[plan.large];
    node->first_entry = FSH_NONE;
    node->age = graph->clock++;
    for (int i = 0; i < 2; i++) {
        for (int slot = entries[i], next; slot != FSH_NONE; slot = next) {
            FshListSlot *entry = fsh_graph_slot(graph, slot);
            next = entry->next_entry;
            fsh_slot_unlink(graph, slot);
            if (fsh_find_entry(graph, plan.large, entry->owner, fsh_slot_side(slot)) != FSH_NONE)
                continue;
            fsh_slot_append(graph, slot, entry->owner);
            entry->next_entry = node->first_entry;
            node->first_entry = slot;
        }
    }
    for (int side = 0; side < fsh_table_count(graph); side++)
        fsh_signature_insert(graph, plan.large, side);
}

/* Equal for extents that are the same, and for constants of one value. */
static void *extent_key(const FshScalar *extent)
{
    return GSIZE_TO_POINTER(extent->is_constant ? 2 * (gsize)fsh_size(extent) + 1
                                                : 2 * (gsize)extent->id);
}

static void add_extents(const FshValGraph *graph, GHashTable *extents, FshGroup group)
{
    FSH_EACH_MEMBER (id, graph->axis_sets, group)
        g_hash_table_add(extents, extent_key(graph->axes[id].axis->extent));
}

static GHashTable *extents_of(FshValGraph *graph, int id)
{
    FshGroup group = fsh_group_at(graph, id);
    GHashTable *extents = g_hash_table_lookup(graph->extent_sets, GINT_TO_POINTER(group));
    if (!extents) {
        extents = g_hash_table_new(NULL, NULL);
        add_extents(graph, extents, group);
        g_hash_table_insert(graph->extent_sets, GINT_TO_POINTER(group), extents);
    }
    return extents;
}

static void join_extents(FshValGraph *graph, const Union *plan)
{
    if (g_hash_table_size(graph->extent_sets) == 0)
        return;
    GHashTable *extents = g_hash_table_lookup(graph->extent_sets, GINT_TO_POINTER(plan->large));
    if (extents)
        add_extents(graph, extents, plan->small);
    g_hash_table_remove(graph->extent_sets, GINT_TO_POINTER(plan->small));
}

static bool share_an_extent(FshValGraph *graph, int a, int b)
{
    if (fsh_group_at(graph, a) == fsh_group_at(graph, b) ||
        extent_key(graph->axes[a].axis->extent) == extent_key(graph->axes[b].axis->extent))
        return true;
    GHashTable *sets[2] = {extents_of(graph, a), extents_of(graph, b)};
    int fewer = g_hash_table_size(sets[1]) < g_hash_table_size(sets[0]);
    GHashTableIter iterator;
    void *key;
    g_hash_table_iter_init(&iterator, sets[fewer]);
    while (g_hash_table_iter_next(&iterator, &key, NULL))
        if (g_hash_table_contains(sets[!fewer], key))
            return true;
    return false;
}

/* The id of the axis that a task links, on the side of one of its transforms. */
static int linked_axis(const FshValGraph *graph, FshGraphTask task, int which)
{
    return fsh_outline_end(&graph->outlines[task.transforms[which]], !task.side)[task.position];
}

static FshLink link_of(const FshValGraph *graph, FshGraphTask task)
{
    return (FshLink){graph->axes[linked_axis(graph, task, 0)].axis,
                     graph->axes[linked_axis(graph, task, 1)].axis,
                     task.side == FSH_USES ? FSH_LINK_FORWARD : FSH_LINK_BACKWARD,
                     .transforms = {graph->transforms[task.transforms[0]].transform,
                                    graph->transforms[task.transforms[1]].transform}};
}

/* The two transforms are alike, and mapped at the end that the comparison starts from. */
static void compare(FshValGraph *graph, FshGraphTask task)
{
    const FshOutline *a = &graph->outlines[task.transforms[0]];
    const FshOutline *b = &graph->outlines[task.transforms[1]];

    /* Equal products say nothing of the factors: 2 x 6 is 3 x 4. */
    if (task.side == FSH_DEFINITIONS && a->kind == FSH_MERGE &&
        !share_an_extent(graph, a->axes[0], b->axes[0]) &&
        !share_an_extent(graph, a->axes[1], b->axes[1])) {
        for (task.position = 0; task.position < FSH_END_SLOTS; task.position++) {
            FshRefusal refusal = {.link = link_of(graph, task)};
            g_array_append_val(graph->refusals, refusal);
        }
        return;
    }
    unite_transforms(graph, task.transforms[0], task.transforms[1]);
    if (!graph->propagates)
        return;
    for (task.position = FSH_END_SLOTS - 1; task.position >= 0; task.position--) {
        int from = linked_axis(graph, task, 0);
        if (from != FSH_NONE &&
            fsh_group_at(graph, from) != fsh_group_at(graph, linked_axis(graph, task, 1)))
            g_array_append_val(graph->tasks, task);
    }
}

/* Pairs the transform group at `slot` with those of the same signature in the list of `other`. */
static void find_pairs(FshValGraph *graph, int slot, FshGroup other, bool comes_first)
{
    FshSide side = fsh_slot_side(slot);
    FshSide table = fsh_table_of(graph, side);
    FshTransformGroup group = fsh_slot_group(graph, slot);
    for (int match = next_lookalike(graph, group, FSH_NONE, table); match != FSH_NONE;
         match = next_lookalike(graph, group, match, table)) {
        int entry = fsh_find_entry(graph, match, other, side);
        if (entry == FSH_NONE || !fsh_signatures_match(graph, fsh_first_outline(graph, group),
                                                       fsh_first_outline(graph, match), side))
            continue;
        FshSlotPair pair = {.comparison = {.side = side, .position = FSH_NONE}};
        pair.comparison.transforms[!comes_first] = fsh_first_transform_id(graph, group);
        pair.orders[!comes_first] = fsh_graph_slot(graph, slot)->order;
        pair.comparison.transforms[comes_first] = fsh_first_transform_id(graph, match);
        pair.orders[comes_first] = fsh_graph_slot(graph, entry)->order;
        g_array_append_val(graph->pairs, pair);
    }
}

static int latest_pair_first(const void *left, const void *right)
{
    const FshSlotPair *a = left;
    const FshSlotPair *b = right;
    if (a->comparison.side != b->comparison.side)
        return (int)b->comparison.side - (int)a->comparison.side;
    return a->orders[1] != b->orders[1] ? b->orders[1] - a->orders[1] : b->orders[0] - a->orders[0];
}

static void queue_pairs(FshValGraph *graph)
{
    if (graph->pairs->len == 0)
        return;
    if (graph->pairs->len > 1)
        g_array_sort(graph->pairs, latest_pair_first);
    for (guint i = 0; i < graph->pairs->len; i++)
        g_array_append_val(graph->tasks, g_array_index(graph->pairs, FshSlotPair, i).comparison);
    g_array_set_size(graph->pairs, 0);
}

static void forget_entry(FshValGraph *graph, int slot)
{
    int *place = &graph->transforms[fsh_slot_group(graph, slot)].first_entry;
    while (*place != slot)
        place = &fsh_graph_slot(graph, *place)->next_entry;
    *place = fsh_graph_slot(graph, slot)->next_entry;
}

/* A transform group that is in both lists keeps its place in the first. */
static void join_lists(FshValGraph *graph, const Union *plan, FshSide side)
{
    bool small_is_first = plan->small == plan->sides[0];
    const FshEnds *list = &graph->axes[plan->small].lists[side];
    while (list->first != FSH_NONE) {
        int slot = small_is_first ? list->last : list->first;
        int twin = fsh_find_entry(graph, fsh_slot_group(graph, slot), plan->large, side);
        fsh_slot_unlink(graph, slot);
        if (twin != FSH_NONE)
            forget_entry(graph, small_is_first ? twin : slot);
        if (small_is_first) {
            if (twin != FSH_NONE)
                fsh_slot_unlink(graph, twin);
            fsh_slot_prepend(graph, slot, plan->large);
        } else if (twin == FSH_NONE) {
            fsh_slot_append(graph, slot, plan->large);
        }
    }
}

static void unite_axes(FshValGraph *graph, const Union *plan)
{
    join_extents(graph, plan);
    join_members(graph->axis_sets, plan);
    for (int side = 0; side < FSH_SIDE_COUNT; side++) {
        FSH_EACH_SLOT (slot, graph, plan->small, side) {
            signature_remove(graph, fsh_slot_group(graph, slot), fsh_table_of(graph, side));
            fsh_signature_insert(graph, fsh_slot_group(graph, slot), fsh_table_of(graph, side));
        }
    }
    for (int side = 0; side < FSH_SIDE_COUNT; side++) {
        FSH_EACH_SLOT (slot, graph, plan->small, side)
            find_pairs(graph, slot, plan->large, plan->small == plan->sides[0]);
        join_lists(graph, plan, side);
    }
    queue_pairs(graph);
}

/* An axis of `group` in a root, logical or loop domain beside `axis`. */
static FshAxis *neighbour_in(const FshValGraph *graph, const FshAxis *axis, FshGroup group)
{
    if (!axis->tensor)
        return NULL;
    const FshAxisList domains[] = {axis->tensor->root, axis->tensor->logical, axis->tensor->loop};
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        FSH_EACH (other, domains[i])
            if (fsh_group_of(graph, other) == group && fsh_axis_position(domains[i], axis) >= 0)
                return other;
    return NULL;
}

static bool was_just_vetoed(const FshValGraph *graph, const Union *plan)
{
    if (graph->refusals->len == 0)
        return false;
    const FshRefusal *last = &g_array_index(graph->refusals, FshRefusal, graph->refusals->len - 1);
    return last->kept_apart[0] && fsh_group_of(graph, last->kept_apart[0]) == plan->small &&
           fsh_group_of(graph, last->kept_apart[1]) == plan->large;
}

static bool is_vetoed(FshValGraph *graph, const Union *plan, const FshLink *link)
{
    /* Every tensor of a propagated schedule asks for the same thing, one after another. */
    if (was_just_vetoed(graph, plan))
        return true;
    FSH_EACH_MEMBER (id, graph->axis_sets, plan->small) {
        FshAxis *neighbour = neighbour_in(graph, graph->axes[id].axis, plan->large);
        if (neighbour) {
            FshRefusal refusal = {*link, {graph->axes[id].axis, neighbour}};
            g_array_append_val(graph->refusals, refusal);
            return true;
        }
    }
    return false;
}

static void record(FshValGraph *graph, FshLink link)
{
    link.time = graph->inherited_links + (int)graph->links->len;
    g_array_append_val(graph->links, link);
}

static void make_link(FshValGraph *graph, FshLink link, int from, int to)
{
    Union plan = plan_union(graph->axis_sets, fsh_group_at(graph, from), fsh_group_at(graph, to));
    if (plan.small == plan.large || (graph->vetoes && is_vetoed(graph, &plan, &link)))
        return;
    record(graph, link);
    unite_axes(graph, &plan);
}

static void run_tasks(FshValGraph *graph)
{
    while (graph->tasks->len > 0) {
        FshGraphTask task = g_array_index(graph->tasks, FshGraphTask, graph->tasks->len - 1);
        g_array_set_size(graph->tasks, graph->tasks->len - 1);
        if (task.position == FSH_NONE)
            compare(graph, task);
        else
            make_link(graph, link_of(graph, task), linked_axis(graph, task, 0),
                      linked_axis(graph, task, 1));
    }
}

void fsh_graph_map(FshValGraph *graph, FshLink link)
{
    if (fsh_mapped(graph, link.from, link.to)) {
        record(graph, link);
        return;
    }
    make_link(graph, link, link.from->id, link.to->id);
    run_tasks(graph);
}

void fsh_graph_join(FshValGraph *graph, int a, int b)
{
    Union plan = plan_union(graph->axis_sets, fsh_group_at(graph, a), fsh_group_at(graph, b));
    unite_axes(graph, &plan);
    run_tasks(graph);
}

void fsh_graph_add_replay(FshValGraph *graph, FshTransform *transform)
{
    for (int i = 0; i < transform->output_count; i++)
        fsh_graph_add_axis(graph, transform->outputs[i]);
    fsh_graph_add_transform(graph, transform);

    FshGroup input = fsh_group_of(graph, transform->inputs[0]);
    find_pairs(graph, fsh_find_entry(graph, transform->id, input, FSH_USES), input, false);
    queue_pairs(graph);
    run_tasks(graph);
}
