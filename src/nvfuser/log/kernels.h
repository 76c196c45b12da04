/* Writes the `kernel` statements of a log. */
#pragma once

#include "nvfuser/log/segments.h"

/* For the segments that have a kernel, and then `set lowering nvfuser`. */
void fsh_state_kernels(FshDraft *draft, FshLogSegmentList segments);
