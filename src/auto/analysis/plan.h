/* What `auto` knows of a fusion. A fusion group is a set of operations that share one iteration
 * space and pass values in registers. A segment is one group, or several that pass rows through
 * shared memory. A kernel is a list of segments that do not depend on each other. */
#pragma once

#include "auto/analysis/iter_dims.h"
#include "auto/script.h"
#include "base/limits.h"
#include "ir/arithmetic.h"
#include "kernel/arch.h"
#include "schedule/axis_map.h"

enum {
    FSH_VECTOR_BYTES = 16,
    FSH_LEAST_ASYNC_BYTES = 4,
    FSH_BLOCK_THREADS = 128,
    FSH_MOST_PIECES = 4,               /* of a row, that a thread swaps in its registers */
    FSH_MOST_GROUPS = 16,              /* in one kernel */
    FSH_MOST_SEGMENT_BYTES = 32 << 10, /* of shared memory for one row */
};

typedef struct FshFusionGroup FshFusionGroup;
typedef struct FshSegment FshSegment;
typedef struct FshScheduler FshScheduler;
typedef struct FshAttentionPlan FshAttentionPlan;
typedef FSH_LIST(FshFusionGroup *) FshFusionGroupList;

/* One way in which a group reads or writes a tensor in memory. */
typedef struct {
    FshTensor *tensor;
    FshIterDimList iter_dims; /* for each logical axis; NULL for a reduction or a looked-up axis */
    FshOpList consumers;      /* in the group */
    bool is_store;
    bool is_direct;       /* its one consumer, such as a slice, reads it where it lies */
    bool is_tiled;        /* it is an operand of a matrix product */
    bool is_kept;         /* another pass over long rows loads the same elements */
    bool is_in_registers; /* its two groups have the same threads, so it needs no copy */
    int64_t elements;     /* that the group touches */

    /* Filled in as the schedule is written. */
    FshTensor *memory; /* the tensor itself, or the copy that holds it between groups */
    FshTensor *copy;   /* what the load or the store defines */
    int64_t run;       /* a vector may be any divisor of this */
} FshTransfer;
typedef FSH_LIST(FshTransfer *) FshTransferList;

typedef enum { FSH_ROWS, FSH_COLUMNS, FSH_DEPTH, FSH_BATCH, FSH_PART_COUNT } FshProductPart;

/* A sum of products in which each operand has axes that the other lacks. */
typedef struct {
    FshOp *sum;
    const FshOp *multiplication;
    const FshTensor *operands[2]; /* before the casts and views that cost nothing */
    const FshOp *readers[2];      /* of those */
    FshProductPart *parts;        /* for each root axis of the sum */
} FshProduct;

/* A logical axis of a group's origin, which a reshape merges from a kept and a reduced part. */
typedef struct {
    const FshAxis *axis;
    const FshTransform *merge;
} FshReshapeBoundary;

struct FshFusionGroup {
    FshOpList ops;             /* in topological order */
    FshIterDimList dimensions; /* outer to inner, as they lie in its largest operand */
    const FshOp *origin;  /* its logical axes are plain dimensions, but for the reshape boundary */
    FshIterDim *boundary; /* joins two dimensions; or NULL */
    FshTransferList transfers;
    FshFusionGroupList successors; /* read what it writes */
    FshFusionGroup *merged_into;
    const FshProduct *product; /* its one reduction, or NULL */
    FshIterDim *scanned;       /* the dimension of all its scans, or NULL */
    int mark;

    /* Some op needs a reduced dimension again after a reduction. */
    bool is_persistent;
    int persistent_bytes; /* for each element of a row: the most that are live at once */
    int total_bytes;      /* and all of them */
    bool has_long_rows;   /* each pass has loads of its own, which those bytes leave out */

    FshOpList rotations; /* the folds that swap the pieces of a row in registers */
    int64_t period;      /* the length of a piece, or 0 */

    /* It adds up the partial results of this group's blocks, in the same kernel. */
    const FshFusionGroup *finishes;
    int64_t threads[2]; /* along x and y, for the groups that finish it */

    FshSegment *segment;
    FshIterDimList rows; /* its own dimensions for the segment's rows */
    const FshScheduler *scheduler;
    const FshOp *favourite; /* defines the reference that the domain map chooses, or NULL */
    FshTensorList added;    /* the copies made for it */
};

struct FshSegment {
    FshFusionGroupList groups; /* the last to run comes first */
    int row_rank;
    int64_t shared_bytes; /* of all the rows */
    int level;            /* the most kernels that must follow it */
    int kernel;
    const FshAttentionPlan *attention; /* or NULL */
};

typedef struct {
    FshFusionGroupList groups; /* in the order in which they run */
    int64_t shared_bytes;
} FshAutoKernel;

/* What one round of planning requires of an op in all later rounds. */
typedef enum {
    FSH_ENDS_GROUP = 1 << 0,      /* a reduction that cannot be persistent */
    FSH_COLUMN_STAGE = 1 << 1,    /* the first stage of a column reduction */
    FSH_STAYS_APART = 1 << 2,     /* such a stage, which no row reduction may join */
    FSH_SETTLED = 1 << 3,         /* it reads a stage, and is not to be given another */
    FSH_PARTIAL_PRODUCT = 1 << 4, /* a matrix product over a part of the depth */
    FSH_ENDS_PRODUCT = 1 << 5,    /* the cast of a matrix product that has to be stored */
    FSH_LONG_ROWS = 1 << 6,       /* a reduction whose rows do not fit in registers */
    FSH_READS_MEMORY = 1 << 7,    /* a fold that may not rotate a row in registers */
    FSH_ATTENDS = 1 << 8,         /* the product of an attention's weights and values */
    FSH_PADS_ROWS = 1 << 9,       /* a copy of a product's operand, with aligned rows */
    FSH_PER_ROW = 1 << 10,        /* an attention computes it between its two walks */
} FshOpConstraint;

/* Each level also gives up what the earlier ones do. */
typedef enum {
    FSH_NO_FALLBACK,
    FSH_CUT_AT_RESHAPES, /* no reshape boundary, rotation, peeling or attention */
    FSH_NO_PERSISTENCE,  /* no persistence, shared memory or sharing of kernels between branches */
    FSH_NO_VECTORS,
} FshFallbackLevel;

typedef struct {
    FshArena *arena;
    FshFusion *fusion;
    FshScript *script;
    const FshArch *arch;
    const FshScheduler *wanted; /* the one that the user named, or NULL */
    FshFallbackLevel fallback;
    FshCutList forced;
    GHashTable *constraints; /* op to FshOpConstraint bits */
    GHashTable *boundaries;  /* an origin to its FshReshapeBoundary, or to NULL once that has
                                        proved useless */
    FSH_LIST(const FshAttentionPlan *) attentions;
    FSH_LIST(FshScriptLine) after_inlining;
    bool has_new_boundary;
    bool has_repeated; /* values, which is done once */

    /* One round. */
    FshIterSpace iter_space;
    FshAxisMap iter_dim_of; /* for root and logical axes */
    int *ties;              /* sets of the axes that ops pair exactly, by axis id */
    FshIterDim *
        *tied_iter_dims; /* by such a set: the latest iteration dimension of one of its axes */
    FshFusionGroup **group_of;     /* by op id */
    const FshProduct **product_of; /* by op id, for a product's sum and readers */
    int *passes;  /* by op id: how many reductions of its group finish, in turn, before it runs */
    FshCut *cuts; /* by tensor id */
    FshFusionGroupList groups; /* each before those that it reads */
    FSH_LIST(FshAutoKernel) kernels;
    int mark;
} FshAutoPlan;

/* Which other groups may share its kernel. */
typedef enum {
    FSH_LAUNCHES_ALONE,
    FSH_LAUNCHES_FLAT,    /* any with BIDx and a TIDx of FSH_BLOCK_THREADS */
    FSH_LAUNCHES_BY_SIZE, /* those of this scheduler with the same sizes */
} FshLaunchKind;

struct FshScheduler {
    const char *name;
    const char *summary;
    const char *needs; /* of a group */
    FshLaunchKind launch;
    bool rotates; /* see rotation.h */
    bool (*accepts)(FshAutoPlan *plan, const FshFusionGroup *group);
    /* Writes everything but the cuts and the copies, which come before, and `inline_most`, which
     * comes last. */
    void (*schedule)(FshAutoPlan *plan, FshFusionGroup *group);
};

/* The user asked for the scheduler of this name. */
static inline bool fsh_is_wanted(const FshAutoPlan *plan, const char *name)
{
    return plan->wanted && g_str_equal(plan->wanted->name, name);
}

static inline unsigned fsh_constraints(const FshAutoPlan *plan, const FshOp *op)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(plan->constraints, op));
}

static inline void fsh_constrain(FshAutoPlan *plan, const FshOp *op, FshOpConstraint constraint)
{
    g_hash_table_insert(plan->constraints, (void *)op,
                        GUINT_TO_POINTER(fsh_constraints(plan, op) | constraint));
}

static inline int64_t fsh_round_up_to_power_of_two(int64_t count)
{
    int64_t power = 1;
    while (power < count && power < INT64_MAX / 2)
        power *= 2;
    return power;
}

/* NULL unless the op is a scan along more than a broadcast. */
static inline const FshAxis *fsh_scanned_axis(const FshOp *op)
{
    const FshAxis *axis = op->kind == FSH_SCAN ? fsh_result(op)->logical.items[op->dim] : NULL;
    return axis && axis->kind != FSH_AXIS_BROADCAST ? axis : NULL;
}

/* It runs last in its segment, so what it stores goes to global memory. */
static inline bool fsh_is_head(const FshFusionGroup *group)
{
    return group->segment->groups.items[0] == group;
}

static inline bool fsh_has_padded_rows(const FshAutoPlan *plan, const FshTransfer *transfer)
{
    return fsh_constraints(plan, transfer->tensor->definition) & FSH_PADS_ROWS;
}

static inline bool fsh_only_moves(const FshOp *op)
{
    return fsh_op_has(op, FSH_REARRANGES) || op->kind == FSH_SLICE ||
           (op->kind == FSH_POINTWISE && op->op == FSH_OP_SET);
}

/* A read that no register could serve. */
static inline bool fsh_needs_memory(const FshTransfer *read)
{
    return read->is_direct || read->is_tiled;
}

/* The slice, pad or fold of a direct read, or NULL. */
static inline const FshOp *fsh_resizer(const FshTransfer *transfer)
{
    const FshOp *op = transfer->is_direct ? transfer->consumers.items[0] : NULL;
    return op && (fsh_op_has(op, FSH_RESIZES) || op->kind == FSH_FOLD) ? op : NULL;
}

static inline int64_t fsh_transfer_bytes(const FshTransfer *transfer)
{
    return transfer->elements * fsh_dtype_bytes(transfer->tensor->dtype);
}
