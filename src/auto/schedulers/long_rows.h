/* Rewrites a normalization whose rows do not fit in registers, so that it keeps less of them. */
#pragma once

#include "auto/analysis/plan.h"

bool fsh_shorten_passes(FshAutoPlan *plan);
/* Yields the `online` that replaces the sum of a softmax; NULL if it is no such sum. */
FshOp *fsh_join_softmax(FshAutoPlan *plan, const FshOp *sum);
