/* A promotion in one plain sentence. */
#pragma once

#include "idmodel/nearness.h"

/* "B's 1x4 is merged inside Y's loop over 3x4, so it runs over 12". The axis must have a promotion,
 * and `nearness` be around it. */
const char *fsh_promotion_summary(FshArena *arena, const FshNearness *nearness,
                                  const FshAxis *axis);
