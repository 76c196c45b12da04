/* The steps that every scheduler takes: choose a vector, shape one reference,
 * spread its loops over the region, and vectorize the copies. */
#pragma once

#include <inttypes.h>

#include "auto/plan.h"
#include "base/limits.h"
#include "ir/arithmetic.h"

enum {
    FSH_VECTOR_BYTES = 16,
    FSH_LEAST_ASYNC_BYTES = 4,
    FSH_BLOCK_THREADS = 128,
    FSH_MOST_REGIONS = 16, /* in one kernel */
};

/* The innermost dimension of any size is one that the region reduces along its rows. */
bool fsh_reduces_innermost(const FshRegion *region);

static inline int64_t fsh_round_up_to_power_of_two(int64_t count)
{
    int64_t power = 1;
    while (power < count && power < INT64_MAX / 2)
        power *= 2;
    return power;
}

typedef struct {
    int64_t width;  /* elements; 1 for none */
    int64_t span;   /* of the flat index, over which each transfer is contiguous or constant */
    int load_bytes; /* that the large loads fetch for each element */
    const char *reason;
} FshVector;

/* The widest vector within the last `inner_count` dimensions of `order`. Sets each transfer's run.
 */
FshVector fsh_choose_vector(FshAutoPlan *plan, const FshRegion *region, FshPlaceList order,
                            int inner_count);
/* How many of the last dimensions of `order` are merged before the vector is split off. */
int fsh_vector_rank(FshVector vector, FshPlaceList order, int inner_count);
FshAxis *fsh_write_vector_split(FshScript *script, FshAxis **axis, FshVector vector);

/* A tensor with a loop for each dimension. */
typedef struct {
    FshTensor *tensor;
    FshAxisList axes;
    FshPlaceList places;
} FshReference;
typedef FSH_LIST(FshReference) FshReferenceList;

/* Yields a reference for each part that a propagation can reach:
 * nearly always one, and two at a seam. Empty after a failure. */
FshReferenceList fsh_find_references(FshAutoPlan *plan, FshRegion *region);

/* Merges the reference's loops for dimensions [first, end) of `order`. */
FshAxis *fsh_merge_dimensions(FshScript *script, const FshReference *reference, FshPlaceList order,
                              int first, int end);

/* A serial loop for what does not fit in the largest grid, or NULL. */
FshAxis *fsh_write_grid_limit(FshScript *script, FshAxis **blocks);

/* The region's tensors, copies included. */
FshTensorList fsh_region_tensors(FshAutoPlan *plan, const FshRegion *region);
FshTensorList fsh_region_tensors_except(FshAutoPlan *plan, const FshRegion *region,
                                        FshTensorList left_out);
/* `propagate` or `parallelize_like`, kept to `only` unless that is empty. */
void fsh_write_spread(FshScript *script, FshStepKind kind, const FshTensor *reference,
                      FshTensorList only);
/* Both, from each reference, over the region. */
void fsh_spread_schedule(FshAutoPlan *plan, const FshRegion *region, FshReferenceList references);

/* Vectorizes one copy on its last loop, if that has `width` elements. */
void fsh_vectorize_transfer(FshAutoPlan *plan, const FshTransfer *transfer, int64_t width);
/* Does so for each copy. If `unrolls`, the whole loads also unroll the loop outside the vector, so
 * that inlining leaves them ahead of the arithmetic. */
void fsh_finish_transfers(FshAutoPlan *plan, const FshRegion *region, FshVector vector,
                          bool unrolls);
/* Gives each reduction that has both serial and parallel loops a serial first stage. */
void fsh_factor_reductions(FshAutoPlan *plan, const FshRegion *region);

/* A reduction's dimensions in two parts, with the vector in the inner one. */
typedef struct {
    FshPlaceList order;
    int outer_count;
    int vector_rank;
    FshVector vector;
    int64_t outer_size;
    int64_t vectors; /* in the inner part */
} FshRowSpace;

/* The dimensions of `role` are the inner part if `is_inner`, else the outer. */
FshRowSpace fsh_row_space(FshAutoPlan *plan, const FshRegion *region, FshRole role, bool is_inner);
/* Yields the loop over the inner part's vectors. */
FshAxis *fsh_write_inner_loops(FshScript *script, const FshReference *reference,
                               const FshRowSpace *space, FshAxis **lanes);
