/* Pointwise groups that are cut apart only within a row, as by a slice or a cat along the inner
 * axes, still make one kernel: a block takes whole rows and passes them through shared memory. */
#pragma once

#include "auto/analysis/plan.h"

/* Joins groups through shared memory. */
bool fsh_join_segments(FshAutoPlan *plan);

/* Rows that one block of the segment takes. */
int64_t fsh_rows_per_block(const FshSegment *segment);
