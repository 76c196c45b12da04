/* Where a program's parts come from: tables by id, beside the IR. A producer fills in what it
 * knows, and the rest reads as NULL. No kernel's meaning depends on them. */
#pragma once

#include "ir/layout.h"
#include "kernel/print.h"

typedef struct {
    const FshTensor *tensor; /* the tensor that the statement helps to compute */
    const FshOrigin *origin; /* the statement of the script behind it */
    /* The producer's own records of the work and of the loop, which only it can read. */
    const void *task;
    const void *loop;
} FshStmtProvenance;

typedef struct {
    const FshTensor *tensor;
    const FshLayout *layout; /* of a global buffer that holds the whole tensor */
} FshBufferProvenance;

/* Each of nvFuser's kernels has names of its own for the global buffers. */
typedef struct {
    const char *name;
    const FshBuffer *buffer; /* or NULL */
} FshKernelParameter;
typedef FSH_LIST(FshKernelParameter) FshKernelParameterList;

typedef struct {
    const FshKernel *kernel;
    int segment; /* of the fusion, or -1 */
    bool is_nvfusers;
    bool follows_schedule; /* its launch is the one that the fusion's schedule gives */
    FshKernelParameterList parameters;
} FshKernelProvenance;

/* A loop of nvFuser's that has other trips than the schedule gives the tensor computed in it. */
typedef struct {
    const FshStmt *loop;
    const FshTensor *tensor;
    const FshAxis *axis;
    int64_t trips;
    int64_t scheduled_trips;
} FshLoopMisfit;

struct FshProvenance {
    FSH_LIST(FshStmtProvenance) stmts;
    FSH_LIST(FshBufferProvenance) buffers;
    FSH_LIST(const FshAxis *) loop_axes; /* by variable: the axis that a loop index runs over */

    /* The rest is set only if the program has kernels of nvFuser's. */
    const FshListing *listing; /* their text as it was read, and then that of fsh's */
    FSH_LIST(FshKernelProvenance) kernels;
    FSH_LIST(FshLoopMisfit) loop_misfits;
    bool lacks_fusion;      /* so its buffers hold no tensors */
    bool draws_own_numbers; /* random ones, which are not the reference's */
};

static inline bool fsh_is_nvfusers(const FshProgram *program)
{
    return program->provenance->listing;
}

/* Of a kernel that fsh lowered with all the others, it knows nothing. */
FshKernelProvenance fsh_kernel_provenance(const FshProgram *program, const FshKernel *kernel);

/* Valid until the next statement is made. */
static inline FshStmtProvenance *fsh_stmt_provenance(const FshProgram *program, const FshStmt *stmt)
{
    return &program->provenance->stmts.items[stmt->id];
}

static inline const FshTensor *fsh_stmt_tensor(const FshProgram *program, const FshStmt *stmt)
{
    return fsh_stmt_provenance(program, stmt)->tensor;
}

static inline const FshTensor *fsh_buffer_tensor(const FshProgram *program, const FshBuffer *buffer)
{
    return program->provenance->buffers.items[buffer->id].tensor;
}

static inline const FshLayout *fsh_buffer_layout(const FshProgram *program, const FshBuffer *buffer)
{
    return program->provenance->buffers.items[buffer->id].layout;
}

static inline const FshAxis **fsh_loop_axis(const FshProgram *program, const FshVariable *variable)
{
    return &program->provenance->loop_axes.items[variable->id];
}

/* Gives `buffer` the tensor's shape, and with a `layout` its place in memory too. */
void fsh_hold_tensor(FshArena *arena, FshProgram *program, FshBuffer *buffer,
                     const FshTensor *tensor, const FshLayout *layout);

/* The index of an element in a buffer that `is_whole`. */
int64_t fsh_element_index(const FshProgram *program, const FshBuffer *buffer,
                          const int64_t *coordinates);
