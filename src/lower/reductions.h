/* A reduction starts its accumulators, runs its serial loops, and then combines threads and blocks.
 * Every thread that took part gets the result, so a broadcast of it is a plain copy. */
#pragma once

#include "lower/lowering.h"

/* Decides where each reduction of lowering->kernel starts and finishes, and which blocks finish. */
void fsh_plan_reductions(FshLowering *lowering);

/* Appends the statements of a task of any kind but FSH_TASK_COMPUTE. */
void fsh_lower_reduction_task(FshLowering *lowering, FshBlock *block, const FshTask *task);
