/* The kernel IR. The simulator executes exactly the statements that the CUDA printer prints. */
#pragma once

#include "kernel/expr.h"

typedef struct FshStmt FshStmt;
typedef struct FshFunction FshFunction;
typedef FSH_LIST(FshStmt *) FshBlock;

typedef struct FshProvenance FshProvenance;

typedef enum { FSH_THREAD_SCOPE, FSH_WARP_SCOPE, FSH_BLOCK_SCOPE, FSH_GRID_SCOPE } FshThreadScope;

/* Each kind has a row in effects.c, print_stmt.c and sim/compile.c. */
typedef enum {
    FSH_STMT_LET,     /* declares `variable` = `value` */
    FSH_STMT_ASSIGN,  /* `variable` = `value` */
    FSH_STMT_DECLARE, /* the view or the uninitialised local `target.buffer` begins its life */
    FSH_STMT_STORE,   /* `target` = `value` */
    /* `count` elements from `source` to `target` in one aligned access of at most 16 bytes. With
     * `is_async` it is a cp.async from global to shared memory, whose bytes arrive some time before
     * the wait for its group; if `value` is then set and false, it reads nothing and writes zeros.
     * `variable` numbers the elements, for the accesses' coordinates alone. */
    FSH_STMT_COPY,
    /* for (`variable` = `start`; `variable` < `value`; `variable` += `step`) `body` */
    FSH_STMT_FOR,
    /* while (`value`) `body`. If `value` reads volatile global memory, it waits for other blocks.
     */
    FSH_STMT_WHILE,
    FSH_STMT_IF,     /* if (`value`) `body` else `otherwise` */
    FSH_STMT_BREAK,  /* leaves the innermost loop */
    FSH_STMT_RETURN, /* leaves the kernel or the function, with `value` if that has a result */
    FSH_STMT_CALL, /* `function`(`arguments`..., `buffers`...); declares `variable` = its result */
    FSH_STMT_BARRIER,
    FSH_STMT_FENCE, /* __threadfence() */
    /* Declares `variable` = atomicAdd(&`target`, `value`), on a counter. What a block wrote before
     * a fence and this statement is visible to the blocks that add to that counter later. */
    FSH_STMT_ATOMIC_ADD,
    /* Declares `variable` = the `value` of lane (this lane XOR `count`). Whole warps take part. */
    FSH_STMT_SHUFFLE,
    FSH_STMT_ASYNC_COMMIT, /* closes this thread's group of asynchronous copies */
    FSH_STMT_ASYNC_WAIT,   /* until at most `count` of this thread's groups are pending */
    /* ldmatrix of `count` (1, 2 or 4) 8x8 matrices of halves, perhaps `is_transposed`: each lane's
     * `source` is a shared row, and it gets 2 * `count` elements from `target` on. */
    FSH_STMT_LOAD_MATRIX,
    /* mma.sync m16n8k16, row by column: the 4 local f32 from `target` on gain the product of the 8
     * local halves from `source` on and the 4 from `second_source` on. */
    FSH_STMT_MMA,
    /* Stands for tensor-level work until indexing replaces it. It prints as its `comment`. */
    FSH_STMT_TASK,
} FshStmtKind;
enum { FSH_STMT_KIND_COUNT = FSH_STMT_TASK + 1 };

typedef enum { FSH_COMPILER_MAY_UNROLL, FSH_UNROLLED, FSH_STAYS_ROLLED } FshUnrolling;

/* In the program's source, from 1. A lowered program has none until it is printed. */
typedef struct {
    int line;
    int column;
} FshSourcePosition;

struct FshStmt {
    int id; /* dense in the program */
    FshStmtKind kind;
    FshVariable *variable;
    const FshExpr *value;
    FshAccess target;
    FshAccess source;
    FshAccess second_source;
    int count;
    bool is_async;
    bool is_transposed;
    /* A barrier or a shuffle that threads may reach at different statements, in the two arms of an
     * `if`, and still meet. */
    bool meets_by_count;

    const FshExpr *start;
    const FshExpr *step;
    FshUnrolling unrolling;
    FshBlock body;
    FshBlock otherwise;

    const FshFunction *function;
    FshExprList arguments; /* a plain variable for each mutable parameter */
    FshBufferList buffers;

    FshSourcePosition position;
    const char *comment; /* printed beside it, or NULL */
    /* Counts the program's barriers, and apart from them its predicates, from 1; else 0. */
    int guard_number;
};

/* A device function. It may change its mutable parameters, and does not recurse. */
struct FshFunction {
    const char *name;
    const char *comment;
    FshVariableList parameters;
    FshBufferList buffers;
    bool has_result;
    FshDType result;
    FshBlock body;
    FshThreadScope together; /* as in FshEffects */
    FshThreadScope orders;   /* set if being a barrier is its whole job */
};

/* What the kernel assumes of the sizes. A launch that breaks one is refused. */
typedef struct {
    const char *condition; /* "N is a multiple of 4" */
    const char *reason;    /* who needs it, and what would work instead */
    bool holds;
} FshRequirement;

typedef struct {
    const char *name;
    FshBufferList globals;     /* the first parameters */
    FshVariableList arguments; /* the rest */
    FshBufferList shared;      /* all in one dynamic allocation */
    int64_t shared_bytes;
    int64_t local_bytes;
    const char *largest_shared; /* the buffers and axes that take the most */
    const char *largest_local;
    /* By parallel type, from FSH_BIDX to FSH_TIDZ: at least 1. The formula gives it at any size. */
    int64_t dims[FSH_PARALLEL_TYPE_COUNT];
    const char *dim_formulas[FSH_PARALLEL_TYPE_COUNT];
    int64_t fixed_threads; /* threads in a block if no binding changes that, else 0 */
    bool is_cooperative;
    /* A block waits only for those with lower numbers, so they need not exist at once. */
    bool waits_only_for_earlier_blocks;
    /* Reading unset memory is a fault only if the value reaches a result or decides a branch. Such
     * a kernel keeps no loaded value in a variable. */
    bool computes_on_unset;
    bool promises_block; /* the compiler is told how large each threadIdx can be */
    FSH_LIST(FshRequirement) requirements;
    FshBlock body;
} FshKernel;

/* The kernels of a fusion, in the order that they run. */
typedef struct {
    FSH_LIST(FshKernel *) kernels;
    FSH_LIST(FshFunction *) functions; /* each after those that it calls */
    FshBufferList buffers;             /* by id */
    FshVariableList variables;         /* by id */
    FshDType index_dtype;
    bool has_named_indices; /* until then, one written out can be exponentially long */
    FshProvenance *provenance;
    int expr_count;
    int stmt_count;
} FshProgram;
