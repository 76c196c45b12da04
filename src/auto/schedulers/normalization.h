/* The normalization scheduler. A block keeps whole rows, in registers or in shared memory, while it
 * reduces them and uses the results. It may also walk a strip of rows and sum their columns. */
#pragma once

#include "auto/schedulers/recipe.h"

bool fsh_fits_in_registers(FshAutoPlan *plan, const FshFusionGroup *group);
bool fsh_accepts_normalization(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_normalization(FshAutoPlan *plan, FshFusionGroup *group);
