/* The attention scheduler: softmax(Q K) V in one kernel, with no scores in global memory. */
#pragma once

#include "auto/analysis/plan.h"

/* Rewrites each attention into its two passes. */
bool fsh_split_attentions(FshAutoPlan *plan);
/* Makes a segment of the groups of each. */
bool fsh_join_attentions(FshAutoPlan *plan);

bool fsh_accepts_attention(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_attention(FshAutoPlan *plan, FshFusionGroup *group);
