/* The statements of a reduction's tasks. */
#pragma once

#include "lower/reductions.h"

/* Appends the statements of a task of any kind but FSH_TASK_COMPUTE. */
void fsh_lower_reduction_task(FshLowering *lowering, FshBlock *block, const FshTask *task);
