/* Walks over a ValGraph, which may have cycles. */
#pragma once

#include "base/marks.h"
#include "valgraph/val_graph.h"

/* By group: a number that two groups share if each derives from the other. */
int *fsh_graph_components(FshArena *arena, const FshValGraph *graph);

/* The id of one transform of each group, after those that define its inputs. A cycle is entered
 * from outside, or at one of `sources`, which wait for no definition. */
FshIntList fsh_graph_order(FshArena *arena, const FshValGraph *graph, FshIntList sources);

/* One axis from each group that `axes` are in or derive from, but for the groups that are marked
 * already. It marks the rest. */
FshAxisList fsh_close_backward(FshArena *arena, const FshValGraph *graph, FshAxisList axes,
                               FshMarks *marks);
