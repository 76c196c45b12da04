/* A program made ready on the device: its module loaded, its buffers allocated, its inputs there.
 */
#pragma once

#include "cuda/gpu.h"

typedef struct {
    FshArena *arena;
    FshChannel *channel;
    int generation; /* of the child that holds the allocations */
    const FshDevice *device;
    const FshProgram *program;
    uint64_t *addresses; /* by buffer id */
    FSH_LIST(uint64_t) allocations;
    uint64_t *functions; /* by kernel, as are the facts */
    FshKernelFacts *facts;
} FshJob;

/* `job` starts zeroed, and must be ended whether or not this succeeds. */
bool fsh_job_begin(FshJob *job, FshGpu *gpu, const FshProgram *program,
                   const FshGlobalMemory *memory, GError **error);
/* Frees everything. Returns `has_succeeded`, unless that fails. */
bool fsh_job_end(FshJob *job, bool has_succeeded, GError **error);

bool fsh_job_allocate(FshJob *job, uint64_t bytes, uint64_t *address, GError **error);

void fsh_add_step(GByteArray *steps, FshJobStep step);
/* Zeroes the counters of kernel number `index`, and launches it. */
void fsh_add_launch(GByteArray *steps, const FshJob *job, int index);
/* Returns the times between each START and STOP, as floats. */
GBytes *fsh_job_execute(FshJob *job, const GByteArray *steps, int repetitions, GError **error);

/* Copies the inputs to the device, launches each kernel, and copies back every buffer that holds a
 * tensor and may have been written. A kernel's fault is FSH_ERROR_FAULT. */
bool fsh_gpu_run(FshGpu *gpu, const FshProgram *program, FshGlobalMemory *memory, GError **error);
