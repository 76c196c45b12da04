/* Questions about a finished ValGraph. */
#include "valgraph/val_graph.h"

#include "valgraph/unite.h"

FshGroup fsh_group_of(const FshValGraph *graph, const FshAxis *axis)
{
    return axis->id < graph->axis_capacity ? fsh_group_at(graph, axis->id) : axis->id;
}

static bool holds(const FshValGraph *graph, int id)
{
    return id < graph->axis_capacity && graph->axes[id].axis;
}

bool fsh_graph_has(const FshValGraph *graph, const FshAxis *axis)
{
    return holds(graph, axis->id);
}

int fsh_group_size(const FshValGraph *graph, FshGroup group)
{
    return holds(graph, group) ? graph->axis_sets[group].size : 1;
}

FshAxis *fsh_group_first(const FshValGraph *graph, FshGroup group)
{
    return holds(graph, group) ? graph->axes[graph->axis_sets[group].members.first].axis : NULL;
}

FshAxisList fsh_group_members(FshArena *arena, const FshValGraph *graph, FshGroup group)
{
    if (!holds(graph, group))
        return (FshAxisList){0};
    int size = graph->axis_sets[group].size;
    FshAxisList members = {FSH_NEW_ARRAY(arena, FshAxis *, size), 0, size};
    FSH_EACH_MEMBER (id, graph->axis_sets, group)
        members.items[members.count++] = graph->axes[id].axis;
    return members;
}

static FshTransformList listed(FshArena *arena, const FshValGraph *graph, FshGroup group,
                               FshSide side)
{
    FshTransformList transforms = {0};
    if (holds(graph, group))
        FSH_EACH_SLOT (slot, graph, group, side)
            FSH_PUSH(arena, transforms, graph->transforms[slot / FSH_SLOTS].transform);
    return transforms;
}

FshTransformList fsh_group_definitions(FshArena *arena, const FshValGraph *graph, FshGroup group)
{
    return listed(arena, graph, group, FSH_DEFINITIONS);
}

FshTransformList fsh_group_uses(FshArena *arena, const FshValGraph *graph, FshGroup group)
{
    return listed(arena, graph, group, FSH_USES);
}

FshIntList fsh_graph_groups(FshArena *arena, const FshValGraph *graph)
{
    g_autofree bool *is_listed = g_new0(bool, graph->axis_capacity);
    FshIntList groups = {0};
    for (int id = 0; id < graph->axis_capacity; id++) {
        FshGroup group = fsh_group_at(graph, id);
        if (graph->axes[id].axis && !is_listed[group]) {
            is_listed[group] = true;
            FSH_PUSH(arena, groups, group);
        }
    }
    return groups;
}

FshTransformGroup fsh_transform_group_of(const FshValGraph *graph, const FshTransform *transform)
{
    int id = fsh_as_printed(transform)->id;
    return id < graph->transform_capacity ? graph->transform_sets[id].group : id;
}

FshTransformList fsh_transform_group_members(FshArena *arena, const FshValGraph *graph,
                                             FshTransformGroup group)
{
    FshTransformList members = {0};
    if (group < graph->transform_capacity && graph->transforms[group].transform)
        FSH_EACH_MEMBER (id, graph->transform_sets, group)
            FSH_PUSH(arena, members, graph->transforms[id].transform);
    return members;
}

FshTransformList fsh_graph_transforms(FshArena *arena, const FshValGraph *graph)
{
    g_autofree FshTransform **by_age = g_new0(FshTransform *, graph->clock + 1);
    for (int id = 0; id < graph->transform_capacity; id++)
        if (graph->transforms[id].transform && graph->transform_sets[id].group == id)
            by_age[graph->transforms[id].age] = fsh_first_transform(graph, id);

    FshTransformList transforms = {0};
    for (int age = 0; age < graph->clock; age++)
        if (by_age[age])
            FSH_PUSH(arena, transforms, by_age[age]);
    return transforms;
}

const FshValGraph *fsh_graph_intersection(FshArena *arena, const FshValGraph *a,
                                          const FshValGraph *b)
{
    FshValGraph *both = fsh_graph_singletons(arena, a, false);
    /* By group of `b`: one more than its first member within the group of `a` at hand. Only ids
     * are read, since the members of a group lie all over memory. */
    g_autofree int *leaders = g_new0(int, b->axis_capacity);
    for (FshGroup group = 0; group < a->axis_capacity; group++) {
        if (!holds(a, group) || fsh_group_at(a, group) != group)
            continue;
        FSH_EACH_MEMBER (id, a->axis_sets, group) {
            int *leader = &leaders[fsh_group_at(b, id)];
            if (*leader && fsh_group_at(a, *leader - 1) == group)
                fsh_graph_join(both, *leader - 1, id);
            else
                *leader = id + 1;
        }
    }
    return both;
}
