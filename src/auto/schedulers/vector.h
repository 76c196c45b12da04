/* Chooses the width of the loads and stores, and applies it. */
#pragma once

#include "auto/schedulers/recipe.h"

/* The widest vector within the last `inner_count` dimensions of `order`. Sets each transfer's run.
 */
FshVector fsh_choose_vector(FshAutoPlan *plan, const FshFusionGroup *group, FshIterDimList order,
                            int inner_count);

/* Widens a narrow vector along the last of `order`, the one that the group reduces, if the rows can
 * be peeled. */
void fsh_try_peeling(FshAutoPlan *plan, const FshFusionGroup *group, FshIterDimList order,
                     FshVector *vector);
/* How many of the last dimensions of `order` are merged before the vector is split off. */
int fsh_vector_rank(FshVector vector, FshIterDimList order, int inner_count);
FshAxis *fsh_write_vector_split(FshScript *script, FshAxis **axis, FshVector vector);

/* Vectorizes one copy on its last loop, if that has `width` elements. */
void fsh_vectorize_transfer(FshAutoPlan *plan, const FshTransfer *transfer, int64_t width);

/* Does so for each copy. If `unrolls`, the whole loads also unroll the loop outside the vector, so
 * that inlining leaves them ahead of the arithmetic. */
void fsh_finish_transfers(FshAutoPlan *plan, const FshFusionGroup *group, FshVector vector,
                          bool unrolls);
