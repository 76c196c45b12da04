/* A kernel compiled to flat register code, with its device functions inlined. */
#pragma once

#include "base/limits.h"
#include "kernel/provenance.h"
#include "sim/lanes.h"

enum { FSH_MATRIX_SIDE = 8 }; /* of what ldmatrix moves */
enum { FSH_WIDEST_GRANULE = 16 };

/* A place in a block's frame. Negative offsets last for the whole kernel; the others are a stack.
 */
typedef struct {
    int64_t offset;
    FshDType dtype;
    bool is_varying;   /* a slot for each lane, else one for all */
    bool is_invariant; /* the same in every block and at every moment */
} FshRegister;

/* What a name stands for at some point. Exactly one of `variable` and `buffer` is set. */
typedef struct FshBinding FshBinding;
struct FshBinding {
    const FshVariable *variable;
    FshRegister value;
    const FshBuffer *buffer; /* a local, or a parameter */
    const FshBuffer *actual; /* what `buffer` is in this call */
    int mask_depth;          /* only the lanes of that mask have it */
    const FshBinding *previous;
};

/* A statement as the kernel reaches it. A device function's statements have one for each call. */
typedef struct FshPoint FshPoint;
struct FshPoint {
    const FshStmt *stmt;
    const FshPoint *caller;
    int depth; /* of calls */
    const FshBinding *scope;
    bool is_after;           /* the statement has just written to memory */
    const FshTensor *tensor; /* that it helps to compute, or NULL */
};

/* Where a buffer lies while one kernel runs. */
typedef struct {
    const FshBuffer *root; /* whose memory it is */
    int64_t size;          /* elements that fit there */
    /* Local only. Element n is a register, at `rows` + n * `row_bytes`. */
    int64_t rows;
    int64_t row_bytes;
    int64_t first_row; /* among all the kernel's rows */
    int64_t birth;     /* the register that holds when it was last declared */
    /* Set on a root. */
    bool is_read;
    bool is_written;
} FshStorageSlot;

/* One load or store in the code. Each lane moves `width` elements. */
typedef struct {
    int id; /* dense in the kernel */
    const FshPoint *point;
    const FshAccess *access;
    const FshBuffer *buffer; /* never a parameter or a view */
    const FshTensor *tensor; /* that the buffer holds, or NULL */
    const FshStorageSlot *storage_slot;
    const FshStorageSlot *root_storage_slot;
    int element_bytes;
    int width;
    int alignment; /* bytes */
    bool is_write;
    bool is_async;
    bool is_quiet;     /* serves only a coordinate, so nothing checks or sees it */
    bool is_in_place;  /* `value` is the local's own row */
    FshRegister index; /* i64 */
    FshRegister value; /* the first of `width`, `value_bytes` apart */
    int64_t value_bytes;
    /* In observed code, `rank` registers for each of the first `located` elements. */
    int rank;
    int located;
    bool has_condition; /* a further register for each says whether it is an element */
    const FshRegister *coordinates;
} FshSite;

typedef enum {
    FSH_DO_COMPUTE, /* `loop`(out, a, b, c) */
    FSH_DO_LOAD,
    FSH_DO_STORE,
    FSH_DO_DECLARE, /* `out` is the buffer's birth */
    /* These three give a mask the flags `out`, and go to `target` if no lane is left. */
    FSH_DO_PUSH_IF,     /* the active lanes where `a` holds */
    FSH_DO_PUSH_UNLESS, /* the others */
    FSH_DO_KEEP_IF,     /* narrows the present mask */
    FSH_DO_POP,
    /* An `if` whose arms are strands. The lanes where `a` holds get the flags `out`; the others get
     * the flags `b` in mask number `c`, and begin at `target`. */
    FSH_DO_FORK,
    FSH_DO_JOIN,   /* ends either arm. After both, mask number `a` goes on at `target` */
    FSH_DO_DEMAND, /* that what decides a branch is not tainted */
    FSH_DO_JUMP,
    FSH_DO_JUMP_IF, /* `a` is uniform */
    FSH_DO_JUMP_UNLESS,
    FSH_DO_NEXT, /* uniform `out` += `b`, and back to `target` while it is below `a` */
    FSH_DO_BARRIER,
    FSH_DO_POLL, /* a load that other blocks get their turns before */
    FSH_DO_FENCE,
    FSH_DO_ATOMIC_ADD, /* adds the site's value, and gives the old one in `out` */
    FSH_DO_ASYNC_COMMIT,
    FSH_DO_ASYNC_WAIT,
    FSH_DO_SHUFFLE,
    FSH_DO_DEAL_MATRIX, /* from the rows that lanes loaded into `a` to the fragments in `out` */
    FSH_DO_MMA,         /* `out` += `a` * `b`, all f32 */
    FSH_DO_MARK,        /* in observed code, pauses */
    FSH_DO_END,
} FshOpcode;

typedef struct {
    FshOpcode opcode;
    int target;
    FshLaneLoop loop;
    int64_t out, a, b, c;
    const FshSite *site;
    const FshPoint *point;
    bool is_wide; /* its slots have 8 bytes */
} FshInstruction;
typedef FSH_LIST(FshInstruction) FshInstructionList;

typedef struct {
    int64_t offset;
    FshValue value;
} FshConstant;

typedef struct {
    const FshKernel *kernel;
    int64_t block_count;
    int thread_count;
    int lane_count; /* the threads in whole chunks, or 1 where every value is uniform */

    FSH_LIST(FshConstant) constants;
    FshInstructionList prologue; /* computes the invariant registers */
    FshInstructionList body;
    FSH_LIST(const FshSite *) sites;
    GHashTable *storage_slots; /* FshBuffer to FshStorageSlot */
    FSH_LIST(const FshStorageSlot *) local_roots;

    FshRegister hardware[FSH_PARALLEL_TYPE_COUNT]; /* blockIdx and threadIdx, as i32 */
    int64_t all_lanes;                             /* the flags of the outermost mask */
    int64_t lasting_bytes;
    int64_t stack_bytes;
    int64_t row_count;
    int mask_depth;
    int fork_count;
    int shared_granule; /* bytes that every shared access covers whole, and that share a stamp */
    bool has_waits;     /* for other blocks, so all must exist at once */
    bool has_atomics;
} FshCode;

/* Observed code pauses at each statement, and knows the coordinates of what it touches. */
const FshCode *fsh_compile_kernel(FshArena *arena, const FshProgram *program,
                                  const FshKernel *kernel, bool checks, bool is_observed);

/* The widest granule, up to `granule`, that the site's accesses cover whole. */
static inline int fsh_granule_for(const FshSite *site, int granule)
{
    int bits = granule | site->alignment;
    return bits & -bits;
}

static inline const FshPoint *fsh_outermost_point(const FshPoint *point)
{
    while (point->caller)
        point = point->caller;
    return point;
}
