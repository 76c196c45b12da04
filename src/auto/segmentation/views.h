/* Folds views into the index, so that a slice, pad, cat or lookup need not end a kernel. */
#pragma once

#include "auto/analysis/plan.h"

/* It runs once, before the first round. */
void fsh_fold_views(FshAutoPlan *plan);
