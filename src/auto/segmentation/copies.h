/* Writes the cuts, and a copy for each load and store. They all come before any transform, because
 * a copy inherits the schedule of what it copies. */
#pragma once

#include "auto/analysis/plan.h"

/* Writes the `segment` statements, and a copy for each transfer. */
void fsh_write_copies(FshAutoPlan *plan);
