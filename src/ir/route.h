/* The transforms from one domain to another, with the axes on the way numbered. An index follows a
 * route in one loop, where recursion would visit an axis again for each half that was split off. */
#pragma once

#include "ir/axis.h"

typedef struct {
    const FshTransform *transform;
    int inputs[2];
    int outputs[2];
} FshRouteStep;

typedef struct {
    FSH_LIST(FshRouteStep) steps; /* in topological order */
    int axis_count;
    const int *ends; /* the number of each axis of `to`; those of `from` are their positions */
} FshRoute;

FshRoute fsh_route_between(FshArena *arena, FshAxisList from, FshAxisList to);

/* Whether only splits and merges of the `from_count` axes at its start lead to its ends. */
bool fsh_route_is_whole(const FshRoute *route, int from_count);
/* Fills in `indices`, by number, from the ends of such a route back to its start. False past the
 * end of a split axis. */
bool fsh_route_back(const FshRoute *route, int64_t *indices);
