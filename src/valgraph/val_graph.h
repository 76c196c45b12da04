/* A ValGraph: a partition of axes, and a partition of the transforms between them. */
#pragma once

#include "ir/axis.h"

typedef struct FshValGraph FshValGraph;

/* Names a group for as long as the graph does not change. It is the id of one of the members. */
typedef int FshGroup;

FshGroup fsh_group_of(const FshValGraph *graph, const FshAxis *axis);

static inline bool fsh_mapped(const FshValGraph *graph, const FshAxis *a, const FshAxis *b)
{
    return fsh_group_of(graph, a) == fsh_group_of(graph, b);
}

FshAxisList fsh_group_members(FshArena *arena, const FshValGraph *graph, FshGroup group);

/* One transform from each transform group that makes, or takes, a member. The cost follows the
 * length of the answer, not the size of the group. */
FshTransformList fsh_group_definitions(FshArena *arena, const FshValGraph *graph, FshGroup group);
FshTransformList fsh_group_uses(FshArena *arena, const FshValGraph *graph, FshGroup group);

/* Whether the axis belongs to a live tensor, or was made by promotion. Any other is alone. */
bool fsh_graph_has(const FshValGraph *graph, const FshAxis *axis);
int fsh_group_size(const FshValGraph *graph, FshGroup group);
/* The first member, in nvFuser's order. */
FshAxis *fsh_group_first(const FshValGraph *graph, FshGroup group);
/* Every group, by ascending lowest axis id. */
FshIntList fsh_graph_groups(FshArena *arena, const FshValGraph *graph);

/* Likewise for transforms: the id of one of the members. */
typedef int FshTransformGroup;

FshTransformGroup fsh_transform_group_of(const FshValGraph *graph, const FshTransform *transform);
FshTransformList fsh_transform_group_members(FshArena *arena, const FshValGraph *graph,
                                             FshTransformGroup group);
/* The first member of every transform group, in nvFuser's order. */
FshTransformList fsh_graph_transforms(FshArena *arena, const FshValGraph *graph);

/* The common refinement of two graphs of one model. It lives in `arena`. */
const FshValGraph *fsh_graph_intersection(FshArena *arena, const FshValGraph *a,
                                          const FshValGraph *b);
