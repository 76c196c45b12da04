/* The inside of an IdModel, and the stages that build one. */
#pragma once

#include "idmodel/promotion.h"
#include "valgraph/exact_graph.h"
#include "valgraph/graph.h"

typedef struct FshExtents FshExtents;

struct FshIdModel {
    FshArena *arena;
    const FshFusion *fusion;
    FshAxisFactory factory; /* makes the axes that promotion needs */
    FshOpList ops;
    FshTensorList tensors;
    FshAxisList *tensor_axes; /* by tensor id */
    FshValGraph *graphs[FSH_MODE_COUNT];
    /* See fsh_kernel_graph. The loop graph is always the same in both. */
    FshValGraph *kernel_graphs[FSH_MODE_COUNT];
    bool is_within_kernels; /* so the other four differ */

    bool *has_partners; /* by the id of one of the fusion's axes: it is inlined into something */
    FshAxisPairList resolutions;
    FshAxisList unpaired_roots;   /* root axes with no exact partner in a producer, and those that
                                     loops bring */
    FshPromotionRecord **records; /* by loop group */

    FshParallelType *parallel_types; /* by axis id, after spreading */
    FshAxis *parallel_conflict[2];
    FshExtents *extents;
};
