/* Goes from the outputs backward. Each op joins a group of its consumers if it can, and is cut off
 * from them if it cannot. Groups that read one tensor in the same way become one. */
#pragma once

#include "auto/analysis/plan.h"

/* Puts each live op in a group. */
void fsh_partition(FshAutoPlan *plan);
