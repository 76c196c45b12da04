/* A fold that swaps the pieces of a computed row, as a rotary embedding swaps its halves, can read
 * them from registers if each thread holds the same places of every piece. */
#pragma once

#include "auto/schedulers/recipe.h"

/* Sends a rotation through memory if its group's scheduler cannot lay the threads out so. */
bool fsh_review_rotations(FshAutoPlan *plan);

/* The pieces of the innermost dimension; 1 if the group rotates nothing. */
int64_t fsh_rotated_pieces(const FshFusionGroup *group);
/* Splits them off the loop over a row's vectors. */
FshAxis *fsh_write_pieces(FshScript *script, const FshFusionGroup *group, FshAxis **vectors);
