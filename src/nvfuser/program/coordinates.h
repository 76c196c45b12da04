/* Finds which element of its tensor each access of one of nvFuser's kernels is meant to be. */
#pragma once

#include "lower/plan.h"

/* Sets the accesses' coordinates, and the provenance of the statements and loops. `plan` is fsh's
 * for the same segment, from the "loops" pass on. Without one, only global tensors get any. */
void fsh_locate_nv_accesses(FshKernelBuilder *builder, const FshKernel *kernel,
                            const FshKernelPlan *plan);
