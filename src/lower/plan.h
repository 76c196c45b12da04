/* What the passes decide about each loop and tensor, with the reasons. `loops`, `alloc`, `index`,
 * `why` and the pictures read these records. */
#pragma once

#include "idmodel/parallel_dims.h"
#include "kernel/provenance.h"
#include "lower/lower.h"
#include "lower/placement.h"
#include "lower/sym_index.h"

typedef struct FshTask FshTask;
typedef struct FshTensorPlan FshTensorPlan;
typedef struct FshKernelPlan FshKernelPlan;
typedef struct FshReduction FshReduction;
typedef struct FshScan FshScan;
typedef struct FshMma FshMma;
typedef struct FshPeel FshPeel;
typedef FSH_LIST(FshTensorPlan *) FshTensorPlanList;
typedef FSH_LIST(FshLoop *) FshLoopList;

/* A bit for each parallel type. */
typedef unsigned FshTypeSet;
#define FSH_TYPE_BIT(type) (1U << (unsigned)(type))
#define FSH_BLOCK_TYPES (FSH_TYPE_BIT(FSH_BIDX) | FSH_TYPE_BIT(FSH_BIDY) | FSH_TYPE_BIT(FSH_BIDZ))
#define FSH_THREAD_TYPES (FSH_TYPE_BIT(FSH_TIDX) | FSH_TYPE_BIT(FSH_TIDY) | FSH_TYPE_BIT(FSH_TIDZ))

/* A node of a kernel's loop tree: a loop or an op. */
typedef struct {
    FshLoop *parent; /* NULL for the kernel's root */
    int depth;
    FshLoop *loop;
    FshTensorPlan *plan; /* of the op's first output */
    FshBlock before;     /* what later passes put around it */
    FshBlock after;
} FshNest;

struct FshLoop {
    FshNest nest;
    FSH_LIST(FshNest *) children;
    FshAxisList members;     /* the tensors' loop axes that share it; none for the root */
    const FshAxis *promoted; /* the axis whose extent it has */
    const FshScalar *extent;
    FshParallelType type;
    const FshSymIndex *index; /* zero if it has one trip, or only broadcasts */
    FshVariable *variable;    /* if it is printed as a `for` */
    FshKernelPlan *kernel;
    const FshMma *mma; /* that replaces it, or NULL */
};

/* Whether one thread really goes round it. */
static inline bool fsh_loop_iterates(const FshLoop *loop)
{
    return loop->index->kind == FSH_SYM_INDEX_LOOP;
}

typedef enum {
    FSH_PREDICATE_UNEVEN_SPLIT,  /* index < bound */
    FSH_PREDICATE_SPARE_THREADS, /* index < bound */
    FSH_PREDICATE_PREFETCH,      /* index < bound */
    FSH_PREDICATE_PAD_END,       /* index < bound */
    FSH_PREDICATE_PAD_START,     /* index >= 0 */
    FSH_PREDICATE_DUPLICATE,     /* index == 0: the other values repeat the same element */
    FSH_PREDICATE_ONE_WRITER,    /* index == 0: the other threads hold the same value */
    FSH_PREDICATE_LAST_TRIP,  /* index == bound - 1: a reduction that it reads is complete only then
                               */
    FSH_PREDICATE_LAST_BLOCK, /* index != 0 */
} FshPredicateKind;

typedef struct {
    FshPredicateKind kind;
    const FshSymIndex *index;
    const FshScalar *bound;
    const FshAxis *axis;       /* that `index` runs over, or NULL */
    const FshTransform *split; /* that does not divide it */
    bool is_on_reduction;      /* limits what is accumulated, not what is stored */
    const FshExpr *expr;       /* set in FshTensorPlan.predicates */
} FshPredicate;
typedef FSH_LIST(FshPredicate) FshPredicateList;

/* An index traversal is the way from a tensor's real loops back to its logical axes. Where a loop
 * was promoted it passes through other tensors' transforms, and also ends in recomputed axes: axes
 * that the tensor lacks, along which it is computed again. */
typedef enum {
    FSH_HOLDS_ITERATION = 1 << 0,
    FSH_HOLDS_REDUCTION = 1 << 1,
} FshContent;

typedef struct FshTraversalStep FshTraversalStep;

typedef struct {
    const FshAxis *axis;
    const FshScalar *extent;
    const FshSymIndex *index;
    unsigned content;     /* 0 for a recomputed axis */
    int logical_position; /* or -1 */
    int loop_position;    /* or -1 */
    FshTraversalStep *definition;
    const FshTraversalStep *use;
    int id;
} FshTraversalNode;

struct FshTraversalStep {
    const FshTransform *transform;
    bool splits; /* or merges. The opposite of `transform` where it undoes the tensor's reshape */
    FshTraversalNode *inputs[2];
    FshTraversalNode *outputs[2];
};

typedef struct {
    FSH_LIST(FshTraversalNode *) nodes;
    FSH_LIST(FshTraversalStep *) steps; /* from the logical axes towards the loops */
    bool is_promoted;
    const FshSymIndex **logical; /* by position */
    const FshSymIndex **root;    /* likewise */
    FshAxisList reshaped; /* the axes from the logical domain back to the root, if there is one */
    FshSymIndexList reshaped_indices;
    FshSymIndexList coordinates; /* of the visible axes */
    const FshSymIndex *
        *slots; /* by loop position; NULL for an axis that is not in the index traversal */
    FshPredicateList bounds;       /* hold exactly where the loops are at a real element */
    FshPredicateList pad_range;    /* hold where a pad copies instead of filling */
    FshPredicateList first_copies; /* hold for one of the iterations that repeat an element */
} FshTraversal;

/* One operand of an op. */
typedef struct {
    FshTensorPlan *producer; /* NULL for a scalar */
    FshTensorPlan *consumer;
    FshSymIndexList coordinates;
    const FshSymIndex **slots; /* by the producer's loop position, if it is in the same kernel */
    FshSymIndex *lookup;       /* the coordinate that an index tensor gives, or NULL */
    FshPredicateList inside;   /* in a fold, the ranges of the pads on its way */
    FshTypeSet moved;          /* along these, the element belongs to another thread or block */
    FshAccess access;          /* from the index pass on */
    FshTypeSet crossed;        /* those, and the types along which only index 0 writes it */
} FshRead;

typedef enum {
    FSH_AXIS_KEPT,
    FSH_AXIS_KEPT_FOR_THREADS, /* inlined, but the threads along it share the memory */
    FSH_AXIS_KEPT_FOR_UNROLL,  /* inlined, but the buffer stays outside an unrolled loop */
    FSH_AXIS_INLINED,
    FSH_AXIS_PARTITIONED, /* each thread or block along it has memory of its own */
    FSH_AXIS_REDUCED,
    FSH_AXIS_IS_BROADCAST,
    FSH_AXIS_IS_UNIT,
} FshAxisVerdict;

static inline bool fsh_verdict_keeps(FshAxisVerdict verdict)
{
    return verdict <= FSH_AXIS_KEPT_FOR_UNROLL;
}

typedef struct {
    const FshAxis *axis;
    int loop_position; /* of the loop that indexes it, or -1: then it is found from coordinates */
    FshAxisVerdict verdict;
    const FshScalar *extent;
    const FshScalar *stride;
    bool has_gap; /* its stride is not the span of the next inner dimension */
} FshDim;
typedef FSH_LIST(FshDim) FshDimList;

/* Why a buffer does or does not take the memory of `other`, an earlier one. */
typedef struct {
    enum {
        FSH_REUSE_UNDECIDED,
        FSH_REUSE_SCALAR, /* it is one register */
        FSH_REUSE_FIRST,  /* no earlier buffer would suit it */
        FSH_REUSE_TAKEN,
        FSH_REUSE_LIVE,
        FSH_REUSE_OUT_OF_SCOPE,
        FSH_REUSE_NO_GAIN,
        FSH_REUSE_FORCED, /* by fault injection */
    } kind;
    const FshBuffer *other;
} FshReuse;

typedef struct {
    FshTensorPlan *plan;
    FshBuffer *buffer;
    FshDimList dims;      /* outermost first */
    FshDimList verdicts;  /* every axis that was considered, kept or not */
    bool follows_preset;  /* its layout is the tensor's allocation domain */
    int position;         /* how many of the tensor's loops are outside it */
    const FshLoop *scope; /* where it lives */
    int64_t elements;     /* before padding */
    int padding;
    const FshScalar *stage_size;
    FshPredicateList writers; /* pick one writer for each element */
    FshAccess written;        /* from the index pass on */
    FshReuse reuse;
} FshStorage;

struct FshTensorPlan {
    const FshTensor *tensor;
    FshKernelPlan *kernel; /* NULL for an input */
    const char *text;      /* of its op, once the body has been written */
    FshNest *nest;
    FshLoop **loops; /* by loop position */
    FshTraversal traversal;
    FshTypeSet bound_types;      /* tell its elements apart */
    FshTypeSet reduced_types;    /* are reduced over */
    FSH_LIST(FshRead *) reads;   /* by operand; siblings share them */
    FSH_LIST(FshRead *) readers; /* in the same kernel */

    /* Consumers in the kernel read `working`. For a global tensor it is `global` itself, unless
     * writing that from every thread that computes an element would be a race. */
    bool has_working_copy;
    FshMemory working_memory;
    FshStorage *working;
    FshStorage *global;

    FshLoopList last_trip_loops; /* reduction loops that it sits in, of tensors that it needs */
    const FshLoop *circular_loop;
    FshReduction *reduction;
    FshScan *scan;
    const FshReduction *last_block_of; /* only that reduction's last block computes the tensor */
    bool feeds_tensor_cores;           /* a tile that is zero past the tensor's edge */
    FshTensorPlan *folded;             /* the root of a fold's tree */
    const FshPeel *peel;               /* its own, or the one that turns the kernel's rows */

    FshPredicateList predicates; /* all that guard any of its statements */
};

struct FshReduction {
    FshTensorPlan *plan;
    FshNest *serial_nest;      /* the outermost reduction loop that iterates, or else the op */
    FshLoopList inner_loops;   /* the kept loops inside it */
    bool is_in_place;          /* accumulates in the result's own buffer */
    FshBuffer *arrays[3];      /* the accumulators otherwise, if there are kept loops inside */
    const FshExpr *scalars[3]; /* or if there are none */
    /* An online stage of few trips first gathers its elements, and so never rescales its sum. */
    FshBuffer *run;
    FshLoopList run_loops;

    /* Across blocks, partial results meet in global memory once for each trip of `grid_scope`. */
    FshLoop *grid_scope;
    FshLoopList grid_loops; /* the kept loops inside that */
    FshSymIndex *is_last;   /* NULL if every block needs the result */
    FshBuffer *partials[3];
};

/* scans.c has the terms. */
struct FshScan {
    FshTensorPlan *plan;
    FshLoopList thread_loops; /* most significant first */
    FshLoopList item_loops;
    FshNest *item_nest;      /* the outermost of those, or else the op */
    FshNest *chunk_nest;     /* the outermost chunk loop, or else `item_nest` */
    FshLoopList inner_loops; /* of other axes, inside `item_nest` */
    FshLoopList carry_loops; /* likewise inside `chunk_nest` */
    FshBuffer *carries;
    FshBuffer *items; /* NULL without threads */
};

typedef enum {
    FSH_TASK_COMPUTE,
    FSH_TASK_INITIALISE,
    FSH_TASK_ACCUMULATE,
    FSH_TASK_FINISH, /* combines threads, and stores the result or the block's partial one */
    FSH_TASK_MEET,   /* waits for the other blocks, or learns whether this one is the last */
    FSH_TASK_FINISH_GRID,
} FshTaskKind;

struct FshTask {
    FshTaskKind kind;
    FshTensorPlan *plan;
    FshPredicateList predicates; /* that the predicates pass puts around its statements */
};

typedef enum {
    FSH_HAZARD_READ_AFTER_WRITE,
    FSH_HAZARD_WRITE_AFTER_READ,
    FSH_HAZARD_CIRCULAR,
} FshHazard;

typedef struct {
    const FshStmt *stmt;
    FshHazard hazard;
    const FshRead *read;      /* one of those that it protects; NULL for the scratch of
                                 fsh_stmt_tensor(lowering->program, stmt) */
    FshTensorPlanList others; /* further tensors whose writes it publishes */
} FshBarrier;

typedef struct {
    FshBuffer *buffer;
    const FshStmt *first_use;
    const FshStmt *last_use;
    const FshLoop
        *spanned_loop; /* the outermost loop with a barrier that it is live all through, or NULL */
} FshSharedLife;

struct FshKernelPlan {
    const FshProgram *program;
    FshKernel *kernel;
    FshLoop *root;
    FshLoopList loops;
    FshTensorPlanList plans; /* in topological order */
    FshSymIndexPool *sym_pool;
    const FshScalar *sizes[FSH_PARALLEL_TYPE_COUNT]; /* 1 where a type is not in use */
    FshTypeSet launched;
    bool has_whole_warps; /* blockDim.x is a multiple of the warp under any binding */
    bool uses_tensor_cores;
    FSH_LIST(FshBarrier) barriers;
    FshBuffer *barrier_counter;
    /* Both follow kernel->shared. */
    FshSharedLife *shared_lives;
    FshPlacedBuffer *shared_places;
    FshPlacement shared_placement;
};
typedef FSH_LIST(FshKernelPlan *) FshKernelPlanList;

/* NULL for a tensor that no output needs. */
const FshTensorPlan *fsh_plan_of(const FshLowering *lowering, const FshTensor *tensor);
FshKernelPlanList fsh_kernel_plans(const FshLowering *lowering);

/* "TIDx and TIDy" */
const char *fsh_types_text(FshArena *arena, FshTypeSet types);

/* The types along which threads that share `memory` all hold the same elements of the tensor. */
FshTypeSet fsh_idle_types(const FshTensorPlan *plan, FshMemory memory);

/* Whether `stmt` is an `if` that a predicate made. */
/* Lowering's records behind a statement, or NULL. */
static inline const FshTask *fsh_task_of(const FshProgram *program, const FshStmt *stmt)
{
    return fsh_stmt_provenance(program, stmt)->task;
}

static inline const FshLoop *fsh_loop_of(const FshProgram *program, const FshStmt *stmt)
{
    return fsh_stmt_provenance(program, stmt)->loop;
}

static inline bool fsh_is_predicate(const FshProgram *program, const FshStmt *stmt)
{
    const FshTask *task = fsh_task_of(program, stmt);
    return stmt->kind == FSH_STMT_IF && task && task->predicates.count > 0;
}
