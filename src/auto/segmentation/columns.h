/* The first stage of a column reduction. */
#pragma once

#include "auto/analysis/plan.h"

/* Gives column reductions a first stage. */
bool fsh_stage_columns(FshAutoPlan *plan);
