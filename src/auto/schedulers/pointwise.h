/* The pointwise scheduler, and its variant for the groups of a segment. Both launch a flat grid of
 * equal blocks, so any number of such groups can share a kernel. */
#pragma once

#include "auto/schedulers/recipe.h"

bool fsh_accepts_resize(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_resize(FshAutoPlan *plan, FshFusionGroup *group);
bool fsh_accepts_pointwise(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_pointwise(FshAutoPlan *plan, FshFusionGroup *group);
