/* Decides whether a run's outputs are right. */
#pragma once

#include "cuda/gpu.h"
#include "reference/comparison.h"
#include "session/session.h"

typedef struct {
    FshArena *arena;
    FshSession *session;
    const FshProgram *program;
    const FshGlobalMemory *memory; /* as the program left it */
    FshGpu *gpu;                   /* that ran it, or NULL for the simulator */
    bool is_opaque;                /* nvFuser launched it, so only the outputs can be seen */
} FshFinishedRun;

/* Wrong values are not a failure here. If the verdict is by operation, `*observed` is what the
 * kernels had, as in FshReferenceJob. Both are in the run's arena. */
bool fsh_reach_verdict(const FshFinishedRun *run, FshVerdict *verdict,
                       const FshArray *const **observed, GError **error);
/* Its second step, which outputs that are close to the reference's do not need. */
bool fsh_judge_by_operation(const FshFinishedRun *run, FshVerdict *verdict,
                            const FshArray *const **observed, GError **error);
