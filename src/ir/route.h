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
