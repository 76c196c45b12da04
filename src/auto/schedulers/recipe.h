/* The steps that every scheduler takes: choose a vector, shape one reference,
 * spread its loops over the group, and vectorize the copies. */
#pragma once

#include "auto/analysis/plan.h"

typedef struct {
    int64_t width;  /* elements; 1 for none */
    int64_t span;   /* of the flat index, over which each transfer is contiguous or constant */
    int load_bytes; /* that the large loads fetch for each element */
    bool is_peeled; /* the rows are no multiple of it */
    const char *reason;
} FshVector;

/* A tensor with a loop for each dimension. */
typedef struct {
    FshTensor *tensor;
    FshAxisList axes;
    FshIterDimList iter_dims;
} FshReference;
typedef FSH_LIST(FshReference) FshReferenceList;

/* Yields a reference for each part that a propagation can reach:
 * nearly always one, and two at a reshape boundary. Empty after a failure. */
FshReferenceList fsh_find_references(FshAutoPlan *plan, FshFusionGroup *group);

/* Merges the reference's loops for dimensions [first, end) of `order`. */
FshAxis *fsh_merge_dimensions(FshScript *script, const FshReference *reference,
                              FshIterDimList order, int first, int end);

void fsh_specialise_sizes(FshAutoPlan *plan, const FshReference *reference,
                          FshIterDimList dimensions);
/* All but the outermost, whose size changes most often and costs least. */
static inline FshIterDimList fsh_inner_dimensions(FshIterDimList order)
{
    return order.count ? (FshIterDimList){order.items + 1, order.count - 1, 0} : order;
}

/* A serial loop for what does not fit in the largest grid, or NULL. */
FshAxis *fsh_write_grid_limit(FshScript *script, FshAxis **blocks);

/* The group's tensors, copies included. */
FshTensorList fsh_group_tensors(FshAutoPlan *plan, const FshFusionGroup *group);
FshTensorList fsh_group_tensors_except(FshAutoPlan *plan, const FshFusionGroup *group,
                                       FshTensorList left_out);
/* `propagate` or `parallelize_like`, kept to `only` unless that is empty. */
void fsh_write_spread(FshScript *script, FshStepKind kind, const FshTensor *reference,
                      FshTensorList only);
/* Both, from each reference, over the group. */
void fsh_spread_schedule(FshAutoPlan *plan, const FshFusionGroup *group,
                         FshReferenceList references);

/* Gives each reduction that has both serial and parallel loops a serial first stage. */
void fsh_factor_reductions(FshAutoPlan *plan, const FshFusionGroup *group);

/* A reduction's dimensions in two parts, with the vector in the inner one. */
typedef struct {
    FshIterDimList order;
    int outer_count;
    int vector_rank;
    FshVector vector;
    int64_t outer_size;
    int64_t vectors; /* in the inner part */
} FshRowSpace;

enum { FSH_MOST_MINOR_BLOCKS = 65535 }; /* along BIDy and BIDz */

/* Once all is inlined, takes the tensor out of its loops from `position` on. */
void fsh_keep_outside(FshAutoPlan *plan, const FshTensor *tensor, int position, const char *reason);
