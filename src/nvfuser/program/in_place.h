/* Keeps the race checker off the reads of an overwritten input whose values nothing uses. */
#pragma once

#include "lower/plan.h"

/* `plan` is fsh's for the same segment, from the "loops" pass on. */
void fsh_spare_idle_reads(FshKernelBuilder *builder, FshKernel *kernel, const FshKernelPlan *plan);
