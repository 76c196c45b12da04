#pragma once

#include "auto/analysis/plan.h"

/* Gives column reductions a first stage. */
bool fsh_stage_columns(FshAutoPlan *plan);
