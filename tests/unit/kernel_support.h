/* Kernels written by hand in the kernel IR, for what lowering never emits. */
#pragma once

#include "kernel/build.h"
#include "sim/sim.h"
#include "support.h"

typedef struct {
    FshArena *arena;
    FshKernelBuilder *builder;
    FshKernel *kernel;
    FshBlock *at; /* where statements go */
    const FshExpr *thread;
    const FshExpr *block;
    FshGlobalMemory *memory; /* after a run */
    FshFault fault;
} FshSketch;

FshSketch *fsh_sketch_new(int blocks, int threads);
void fsh_sketch_free(FshSketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshSketch, fsh_sketch_free)

/* A local is declared, and a shared buffer gets the next free offset. An input holds its indices.
 */
FshBuffer *fsh_sketch_buffer(FshSketch *sketch, FshMemory memory, FshBufferRole role,
                             FshDType dtype, int64_t size);
/* An integer expression of `t` (threadIdx.x) and `b` (blockIdx.x), as in "(t + 1) % 32". */
const FshExpr *fsh_sketch_index(FshSketch *sketch, const char *text);
FshAccess fsh_sketch_access(FshSketch *sketch, FshBuffer *buffer, const char *index);
const FshExpr *fsh_sketch_load(FshSketch *sketch, FshBuffer *buffer, const char *index);
FshStmt *fsh_sketch_store(FshSketch *sketch, FshBuffer *buffer, const char *index,
                          const FshExpr *value);
FshStmt *fsh_sketch_copy(FshSketch *sketch, FshAccess target, FshAccess source, int count);
FshStmt *fsh_sketch_add(FshSketch *sketch, FshStmtKind kind);
/* Statements go into its body until `at` is changed. */
FshStmt *fsh_sketch_if(FshSketch *sketch, const FshExpr *condition);

/* Fresh memory with the inputs filled. The sketch keeps it. */
FshGlobalMemory *fsh_sketch_memory(FshSketch *sketch);
FshFaultKind fsh_sketch_run(FshSketch *sketch, int cores);
double fsh_sketch_result(const FshSketch *sketch, const FshBuffer *buffer, int64_t index);
/* Where there is a device, it must leave in the output `buffer` what the last run did. */
void fsh_sketch_assert_same_on_device(const FshSketch *sketch, const FshBuffer *buffer);
/* The report of the last run's fault. */
const char *fsh_sketch_report(const FshSketch *sketch);
