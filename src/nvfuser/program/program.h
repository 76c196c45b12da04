/* Joins nvFuser's kernels to a fusion, as one program that runs and is debugged like fsh's own. */
#pragma once

#include "lower/lower.h"
#include "nvfuser/kernel_statement.h"

typedef struct {
    const FshFusion *fusion;
    const FshIdModel *model;
    const FshArch *arch;
    const FshProgress *progress;
    FshKernelStatementList kernels; /* in the order that they run */
    int64_t seed;
} FshNvProgramJob;

/* fsh lowers the segments that have no kernel, as nvFuser leaves them to ATen. It need not accept
 * the schedule of the others. The program lives in `arena`, and needs the job's fusion and model.
 */
const FshProgram *fsh_nv_program(FshArena *arena, const FshNvProgramJob *job, GError **error);
