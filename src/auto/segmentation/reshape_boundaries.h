/* Lets a row stay on the chip through a reshape that merges it with a kept axis. */
#pragma once

#include "auto/analysis/plan.h"

/* A reduction with these kept iteration dimensions could not join the group. A reshape boundary may
 * let it. */
void fsh_propose_reshape_boundary(FshAutoPlan *plan, const FshFusionGroup *group,
                                  FshIterDimList kept);

/* Tries the new reshape boundaries, and drops those that kept no row on the
 * chip. */
bool fsh_review_reshape_boundaries(FshAutoPlan *plan);
