/* The inside of an IdModel, and the stages that build one. */
#pragma once

#include "idmodel/graph.h"
#include "idmodel/promotion.h"
#include "ir/pairwise.h"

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
    FshAxisList unpaired_roots;   /* root axes with no exact partner in a producer */
    FshPromotionRecord **records; /* by loop group */

    FshParallelType *parallel_types; /* by axis id, after spreading */
    FshAxis *parallel_conflict[2];
    FshExtents *extents;
};

/* Each extends the graph that it is given, which holds the tensors of `ops`. With `within_kernels`,
 * nothing is mapped to an input or to a tensor of another kernel. */
void fsh_map_exact(FshValGraph *graph, FshOpList ops, bool within_kernels);
void fsh_map_trivial_transforms(FshValGraph *graph);
void fsh_map_broadcasts(FshValGraph *graph, FshOpList ops, bool within_kernels);
void fsh_map_forwards(FshValGraph *graph, FshOpList ops);

/* The first `position` loop axes and, if the loops descend from the logical domain, what they
 * derive from back to it. */
FshAxisList fsh_inlined_axes(FshArena *arena, const FshTensor *tensor, int position);

/* Fills the loop graph, and the three fields that promotion starts from. */
void fsh_map_loops(FshIdModel *model, const FshValGraph *permissive);
void fsh_promote_loops(FshIdModel *model);
void fsh_spread_parallel_types(FshIdModel *model);
void fsh_unify_extents(FshIdModel *model);

/* Repeats `transform` on `inputs`, in every graph. */
FshTransform *fsh_model_replay(FshIdModel *model, const FshTransform *transform,
                               FshAxis *const *inputs);

/* Whether `producer` is computed by the same kernel as `op`. */
static inline bool fsh_shares_kernel(const FshTensor *producer, const FshOp *op)
{
    return !producer->is_input && producer->segment == op->outputs.items[0]->segment;
}
