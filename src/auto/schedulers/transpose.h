/* The transpose scheduler. The ops run along the rows of the largest output. Operands whose rows
 * run the other way pass through square tiles in shared memory. */
#pragma once

#include "auto/schedulers/recipe.h"

bool fsh_accepts_transpose(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_transpose(FshAutoPlan *plan, FshFusionGroup *group);
