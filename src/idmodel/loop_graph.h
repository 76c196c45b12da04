/* The loop graph: which axes share a loop because one tensor is inlined into another. */
#pragma once

#include "idmodel/model.h"

/* The first `position` loop axes and, if the loops descend from the logical domain, what they
 * derive from back to it. */
FshAxisList fsh_inlined_axes(FshArena *arena, const FshTensor *tensor, int position);

/* Fills the loop graph, and the three fields that promotion starts from. */
void fsh_map_loops(FshIdModel *model, const FshValGraph *permissive);
