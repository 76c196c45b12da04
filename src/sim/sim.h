/* Runs a program on the CPU, and says what it did wrong. */
#pragma once

#include "base/progress.h"
#include "kernel/memory.h"

typedef struct {
    bool checks; /* bounds are checked even without */
    int threads; /* 0 for every core */
    const FshProgress *progress;
} FshSimOptions;

typedef enum {
    FSH_FAULT_NONE,
    FSH_FAULT_OUT_OF_BOUNDS,
    FSH_FAULT_MISALIGNED,
    FSH_FAULT_UNINITIALISED,
    FSH_FAULT_RACE,
    FSH_FAULT_DIVERGENCE,  /* at a barrier, or at a statement that needs a whole warp */
    FSH_FAULT_OVERWRITTEN, /* by another buffer in the same memory */
    FSH_FAULT_NEVER_WRITTEN,
    FSH_FAULT_DEADLOCK, /* every block waits, and for what no other will do */
} FshFaultKind;

const char *fsh_fault_name(FshFaultKind kind); /* "race", "out of bounds" */

/* The x, y or z part of a block's or a thread's number. */
int64_t fsh_hardware_index(const FshKernel *kernel, FshParallelType type, int64_t number);

/* One thread at one moment. A run on one core takes the same steps every time, and `time` counts
 * them, so a debugger can go back to it. */
typedef struct {
    const FshKernel *kernel;
    int64_t block; /* x varies fastest */
    int thread;
    int64_t time;
    const FshStmt *stmt;
    const FshStmt *call; /* the kernel's own statement that led to `stmt`; often `stmt` itself */
    FshStmtProvenance provenance; /* of `call` */
} FshMoment;

static inline bool fsh_is_within(int rank, const int64_t *shape, const int64_t *coordinates)
{
    for (int axis = 0; axis < rank; axis++) {
        if (coordinates[axis] < 0 || coordinates[axis] >= shape[axis])
            return false;
    }
    return true;
}

/* What one thread read or wrote. */
typedef struct {
    FshMoment moment;
    const FshBuffer *buffer; /* NULL if the statement touches no memory */
    const FshTensor *tensor; /* that the buffer holds, or NULL */
    const FshAccess *access;
    int64_t index;
    int width;   /* elements in the one access */
    int element; /* which of them `index` is */
    bool is_write;
    FshValue value; /* meaningless after a bad index */
    int rank;       /* of `coordinates` in the buffer's tensor, or -1 if there are none */
    int64_t coordinates[FSH_MAX_RANK];
} FshTouch;

/* The first fault in the order of blocks, statements and threads, whatever ran it. An element that
 * was never written has no moment. */
typedef struct {
    FshFaultKind kind;
    FshTouch touch;
    /* The other side of a race, the write that overwrote, or a thread that stayed away. */
    bool has_other;
    FshTouch other;
    bool is_in_flight; /* the other side is an asynchronous copy that was not waited for */
} FshFault;

/* Runs the kernels in turn. After a fault the error is FSH_ERROR_FAULT and `fault` describes it;
 * after any other outcome its kind is FSH_FAULT_NONE. */
bool fsh_sim_run(const FshProgram *program, FshGlobalMemory *memory, const FshSimOptions *options,
                 FshFault *fault, GError **error);

typedef struct FshExcerpt FshExcerpt;
/* The same for some blocks of a program of one kernel, on memory that is only reserved. */
bool fsh_sim_run_excerpt(const FshProgram *program, FshGlobalMemory *memory,
                         const FshSimOptions *options, const FshExcerpt *excerpt, FshFault *fault,
                         GError **error);
