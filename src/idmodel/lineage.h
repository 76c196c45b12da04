/* What one axis is really made from: the transforms of its own tensor, and the axes that its
 * tensor reads. A group is made by the transforms of all its members, so a walk over groups also
 * finds consumers, and can go round in a circle. A lineage cannot. */
#pragma once

#include "valgraph/val_graph.h"

/* The transform of its own tensor that makes `axis`, or NULL for a root axis. */
const FshTransform *fsh_own_definition(const FshAxis *axis);

/* The producers' axes that a root axis reads, if `graph` maps them to it. With no graph, also the
 * broadcasts that it stretches. */
FshAxisList fsh_axes_read_by(FshArena *arena, const FshValGraph *graph, const FshAxis *axis);

/* `axis` and all that it is made from or reads, nearest first. */
FshAxisList fsh_lineage(FshArena *arena, const FshValGraph *graph, const FshAxis *axis);
