/* What `auto` knows of a fusion. A region is a set of ops that share one iteration space and pass
 * values in registers. A bundle is one region, or several that pass rows through shared memory. A
 * kernel is a list of bundles that do not depend on each other. */
#pragma once

#include "auto/place.h"
#include "auto/script.h"
#include "kernel/arch.h"
#include "schedule/axis_map.h"

typedef struct FshRegion FshRegion;
typedef struct FshBundle FshBundle;
typedef struct FshScheduler FshScheduler;
typedef FSH_LIST(FshRegion *) FshRegionList;

/* One way in which a region reads or writes a tensor in memory. */
typedef struct {
    FshTensor *tensor;
    FshPlaceList places; /* for each logical axis; NULL for a reduction or a looked-up axis */
    FshOpList consumers; /* in the region */
    bool is_store;
    bool is_direct;   /* its one consumer, such as a slice, reads it where it lies */
    bool is_tiled;    /* it is an operand of a matrix product */
    bool is_kept;     /* it is read both before and after a reduction */
    int64_t elements; /* that the region touches */

    /* Filled in as the schedule is written. */
    FshTensor *memory; /* the tensor itself, or the copy that holds it between regions */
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

/* A logical axis of a region's origin, which a reshape merges from a kept and a reduced part. */
typedef struct {
    const FshAxis *axis;
    const FshTransform *merge;
} FshSeam;

struct FshRegion {
    FshOpList ops;           /* in topological order */
    FshPlaceList dimensions; /* outer to inner, as they lie in its largest operand */
    const FshOp *origin;     /* its logical axes are plain dimensions, but for the seam */
    FshPlace *seam;          /* joins two dimensions; or NULL */
    FshTransferList transfers;
    FshRegionList successors; /* read what it writes */
    FshRegion *merged_into;
    const FshProduct *product; /* its one reduction, or NULL */
    int mark;

    /* Some op needs a reduced dimension again after a reduction. */
    bool is_persistent;
    int persistent_bytes; /* for each element of a row: the most that are live at once */
    int total_bytes;      /* and all of them */

    FshBundle *bundle;
    FshPlaceList rows; /* its own dimensions for the bundle's rows */
    const FshScheduler *scheduler;
    const FshOp *favourite; /* defines the reference that the domain map chooses, or NULL */
    FshTensorList added;    /* the copies made for it */
};

struct FshBundle {
    FshRegionList regions; /* the last to run comes first */
    int row_rank;
    int64_t shared_bytes; /* of all the rows */
    int level;            /* the most kernels that must follow it */
    int kernel;
};

typedef struct {
    FshRegionList regions; /* in the order in which they run */
    int64_t shared_bytes;
} FshKernelPlan;

/* What one round of planning learns for the next, by op id. */
typedef enum {
    FSH_ENDS_REGION = 1 << 0,     /* a reduction that cannot be persistent */
    FSH_COLUMN_STAGE = 1 << 1,    /* the first stage of a column reduction */
    FSH_STAYS_APART = 1 << 2,     /* such a stage, which no row reduction may join */
    FSH_SETTLED = 1 << 3,         /* it reads a stage, and is not to be given another */
    FSH_PARTIAL_PRODUCT = 1 << 4, /* a matrix product over a part of the depth */
    FSH_ENDS_PRODUCT = 1 << 5,    /* the cast of a matrix product that has to be stored */
} FshLesson;

typedef enum {
    FSH_DARING,
    FSH_BOLD,     /* no row stays on the chip through a reshape of its axes */
    FSH_WARY,     /* no persistence, shared memory or sharing of kernels between branches */
    FSH_PIECEMEAL /* a kernel for each op */
} FshCaution;

typedef struct {
    FshArena *arena;
    FshFusion *fusion;
    FshScript *script;
    const FshArch *arch;
    const FshScheduler *wanted; /* the one that the user named, or NULL */
    FshCaution caution;
    GHashTable *lessons; /* op to FshLesson bits */
    GHashTable *seams;   /* an origin to its FshSeam, or to NULL once that has proved useless */
    bool has_new_seam;
    bool has_repeated; /* values, which is done once */

    /* One round. */
    FshPlaces places;
    FshAxisMap place_of;           /* for root and logical axes */
    int *ties;                     /* sets of the axes that ops pair exactly, by axis id */
    FshPlace **tied_places;        /* by such a set: the latest place of one of its axes */
    FshRegion **region_of;         /* by op id */
    const FshProduct **product_of; /* by op id, for a product's sum and readers */
    const char **cuts;             /* by tensor id: why other regions read it from memory */
    FshRegionList regions;         /* each before those that it reads */
    FSH_LIST(FshKernelPlan) kernels;
    int mark;
} FshAutoPlan;

static inline unsigned fsh_lessons(const FshAutoPlan *plan, const FshOp *op)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(plan->lessons, op));
}

static inline void fsh_learn(FshAutoPlan *plan, const FshOp *op, FshLesson lesson)
{
    g_hash_table_insert(plan->lessons, (void *)op,
                        GUINT_TO_POINTER(fsh_lessons(plan, op) | lesson));
}

static inline FshTensor *fsh_result(const FshOp *op)
{
    return op->outputs.items[0];
}

/* It runs last in its bundle, so what it stores goes to global memory. */
static inline bool fsh_is_head(const FshRegion *region)
{
    return region->bundle->regions.items[0] == region;
}

/* A read that no register could serve. */
static inline bool fsh_needs_memory(const FshTransfer *read)
{
    return read->is_direct || read->is_tiled;
}

/* The slice or pad of a direct read, or NULL. */
static inline const FshOp *fsh_resizer(const FshTransfer *transfer)
{
    const FshOp *op = transfer->is_direct ? transfer->consumers.items[0] : NULL;
    return op && fsh_op_has(op, FSH_RESIZES) ? op : NULL;
}

/* regions.c */

/* The region of a live op, through any merges. */
FshRegion *fsh_region_of(const FshAutoPlan *plan, const FshOp *op);
FshRegion *fsh_surviving_region(FshRegion *region);
/* With NULL for an axis that has none. */
FshPlaceList fsh_places_of(FshAutoPlan *plan, FshAxisList axes);
/* The same, with NULL for broadcasts too: they take the place of what resolves them. */
FshPlaceList fsh_real_places(FshAutoPlan *plan, FshAxisList axes, FshPlaceList places);
FshPlaceList fsh_with_role(FshAutoPlan *plan, FshPlaceList dimensions, FshRole role);
bool fsh_has_role(const FshRegion *region, FshRole role);
static inline bool fsh_is_pointwise(const FshRegion *region)
{
    return !fsh_has_role(region, FSH_REDUCED) && !fsh_has_role(region, FSH_WALKED);
}

/* How `consumer` reads `tensor`. */
FshTransfer fsh_read_by(FshAutoPlan *plan, FshTensor *tensor, FshOp *consumer);
/* Whether two reads name the same elements at each point, given what `owner` lets give way. The
 * matches are left on the trail. */
bool fsh_match_reads(FshAutoPlan *plan, const FshTransfer *pattern, const FshTransfer *target,
                     const FshRegion *owner);
/* Whether a chain of cuts leads from one to the other. */
bool fsh_region_precedes(FshAutoPlan *plan, FshRegion *from, const FshRegion *to);
/* Makes the region of `guests` part of that of `hosts`, if it fits in. Both read one op. */
bool fsh_absorb_region(FshAutoPlan *plan, const FshTransfer *hosts, const FshTransfer *guests);

/* products.c */

void fsh_find_products(FshAutoPlan *plan);
bool fsh_reads_tiles(const FshAutoPlan *plan, const FshTensor *tensor, const FshOp *consumer);
/* At these places of its sum, no dimension is part rows and part columns or batch. */
bool fsh_keeps_parts_apart(FshAutoPlan *plan, const FshProduct *product, FshPlaceList places);

/* seams.c */

/* A reduction with these kept places could not join the region. A seam may let it. */
void fsh_propose_seam(FshAutoPlan *plan, const FshRegion *region, FshPlaceList kept);
/* The region's tensors, without those that lie on the other side. */
FshTensorList fsh_side_of_seam(FshAutoPlan *plan, const FshRegion *region, bool is_after);

/* partition.c: puts each live op in a region. */
void fsh_partition(FshAutoPlan *plan);

/* survey.c: finds each region's transfers, order and persistent buffers. */
void fsh_survey(FshAutoPlan *plan);
/* For each tensor id, its loads in all the regions. */
FshTransferList *fsh_index_loads(FshAutoPlan *plan);
/* Those that take up memory. */
int64_t fsh_element_count(const FshTensor *tensor);
/* The places of the axes that take up memory, outer to inner. */
FshPlaceList fsh_laid_out_places(FshAutoPlan *plan, const FshTransfer *transfer);
/* `dimensions`, with those of `inner` last and in that order. */
FshPlaceList fsh_order_ending_in(FshAutoPlan *plan, FshPlaceList dimensions, FshPlaceList inner);
/* The region's dimensions, with those of `transfer` last and in its memory order. */
FshPlaceList fsh_memory_order(FshAutoPlan *plan, const FshRegion *region,
                              const FshTransfer *transfer);
/* The flat index over the numbered order, as a digit of the transfer's address. */
FshDigit fsh_address_digit(FshAutoPlan *plan, const FshTransfer *transfer);
/* Some axis that is no broadcast lies along a reduced dimension. */
bool fsh_has_row(FshAutoPlan *plan, FshAxisList axes, FshPlaceList places);
/* It touches an element for each point of the region's space. */
bool fsh_is_full(FshAutoPlan *plan, const FshRegion *region, const FshTransfer *transfer);

static inline int64_t fsh_transfer_bytes(const FshTransfer *transfer)
{
    return transfer->elements * fsh_dtype_bytes(transfer->tensor->dtype);
}

/* Each of the following yields true if it changed the fusion or the lessons, so that the plan has
 * to be made again. */

/* seams.c: tries the new seams, and drops those that kept no row on the chip. */
bool fsh_review_seams(FshAutoPlan *plan);
/* columns.c: gives column reductions a first stage. */
bool fsh_stage_columns(FshAutoPlan *plan);
/* products.c: moves the cut after a product past the cast that narrows it. */
bool fsh_narrow_products(FshAutoPlan *plan);
/* matmul_tiles.c: gives a product with few results and a great depth a first stage. */
bool fsh_split_products(FshAutoPlan *plan);
/* bundles.c: joins regions through shared memory. */
bool fsh_bundle_regions(FshAutoPlan *plan);
/* repeats.c: computes a value again where storing it would move more bytes. */
bool fsh_repeat_values(FshAutoPlan *plan);

/* kernels.c: orders the bundles into kernels. */
void fsh_order_kernels(FshAutoPlan *plan);

/* copies.c: writes the `segment` statements, and a copy for each transfer. */
void fsh_write_copies(FshAutoPlan *plan);

enum { FSH_MOST_BUNDLE_BYTES = 32 << 10 }; /* of shared memory for one row */
/* Rows that one block of the bundle takes. */
int64_t fsh_rows_per_block(const FshBundle *bundle);
