/* Works out which element each operand reads, and proves that it has been computed by then. */
#pragma once

#include "lower/lowering.h"

/* For the op whose first output is `consumer`. Retreats where the proof fails. */
void fsh_trace_reads(FshLowering *lowering, FshTensorPlan *consumer);
/* Those of one read, from the indices of its consumer's root. */
void fsh_find_coordinates(FshLowering *lowering, FshRead *read);
