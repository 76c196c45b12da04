/* Kernels in nvFuser's dialect of CUDA, written by hand, through the kernel reader. */
#pragma once

#include "nvfuser/kernel/reader.h"
#include "sim/sim.h"
#include "support.h"

/* The body begins on line 3. It has the input X, where X[i] is i; the output Y; the work buffers W
 * and V of floats and C of ints; the semaphores S; `array` and `shared_mem`; and t, b and g, which
 * number the thread in its block, the block, and the thread in the grid. */
typedef struct {
    int grid[3];
    int block[3];
    int shared_bytes;
    int work_size;
    const char *body;
    const char *values; /* of Y, which is as long as this list */
} FshCudaSample;

typedef struct {
    GError *error;
    FshFault fault;
    FshArena *arena;
    const char *values; /* after a clean run */
} FshCudaOutcome;

FshCudaOutcome *fsh_run_cuda_sample(FshCudaSample sample, int cores);
void fsh_cuda_outcome_free(FshCudaOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshCudaOutcome, fsh_cuda_outcome_free)

/* On one core and on several. */
void fsh_assert_cuda_sample(FshCudaSample sample);

/* One line of a body, with the macros in it expanded. */
#define CUDA(...) CUDA_AS_TEXT(__VA_ARGS__) "\n"
#define CUDA_AS_TEXT(...) #__VA_ARGS__
// clang-format off
#define ADD [](float &a, float b) { a = a + b; }
#define SCRATCH static_cast<float*>(shared_mem)
#define DIMS DefaultBlockDim()
// clang-format on
