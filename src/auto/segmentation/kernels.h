/* Runs each segment as late as it can go. Segments that then fall together, and launch alike, share
 * a kernel. */
#pragma once

#include "auto/analysis/plan.h"

/* Orders the segments into kernels. */
void fsh_order_kernels(FshAutoPlan *plan);
