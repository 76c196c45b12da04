/* The table of schedulers. The first that accepts a group schedules it. To add one, write its two
 * functions with the steps of recipe.h, and give it a row in table.c. */
#pragma once

#include "auto/analysis/plan.h"

/* NULL past the last. */
const FshScheduler *fsh_scheduler(int index);

/* Gives each group its scheduler. True if one has none: it is then constrained to be cut. */
bool fsh_assign_schedulers(FshAutoPlan *plan);
