/* The reduction scheduler. Along rows, a block's threads share a row; along columns, each thread
 * keeps a vector of columns and the rows are shared out. */
#pragma once

#include "auto/schedulers/recipe.h"

bool fsh_accepts_reduction(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_reduction(FshAutoPlan *plan, FshFusionGroup *group);

/* The dimensions of `role` are the inner part if `is_inner`, else the outer. */
FshRowSpace fsh_row_space(FshAutoPlan *plan, const FshFusionGroup *group, FshRole role,
                          bool is_inner);

/* Yields the loop over the inner part's vectors. */
FshAxis *fsh_write_inner_loops(FshScript *script, const FshReference *reference,
                               const FshRowSpace *space, FshAxis **lanes);
