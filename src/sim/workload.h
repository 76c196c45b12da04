/* How much a run has to do, worked out from the kernels' loops before it starts. */
#pragma once

#include "kernel/kernel.h"

/* Of one thread. A loop's bounds are taken where every index is 0, and an `if` by its larger side,
 * so these are estimates. */
typedef struct {
    double statements;
    double repeats; /* how often a loop goes round again */
} FshWorkload;

FshWorkload fsh_thread_workload(const FshKernel *kernel);
