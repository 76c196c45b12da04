/* Puts each live operation in a fusion group. */
#pragma once

#include "auto/analysis/plan.h"

/* Puts each live op in a group. */
void fsh_partition(FshAutoPlan *plan);
