/* The scan scheduler. A block walks one line a chunk at a time. Where the lines are many, and short
 * or side by side in memory, each thread walks a line of its own. */
#pragma once

#include "auto/schedulers/recipe.h"

bool fsh_accepts_scan(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_scan(FshAutoPlan *plan, FshFusionGroup *group);
