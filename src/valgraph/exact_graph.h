/* The exact and the broadcast graph. They need nothing but the fusion, so scheduling builds them
 * too, for the loops that no replay can match. */
#pragma once

#include "ir/fusion.h"
#include "valgraph/val_graph.h"

/* Holds `tensors`, of `fusion`, with nothing mapped. `tensor_axes` gets the axes of each, by id. */
FshValGraph *fsh_unmapped_graph(FshArena *arena, const FshFusion *fusion, FshTensorList tensors,
                                FshAxisList *tensor_axes);

/* Each extends a graph that holds the tensors of `ops`. With `within_kernels`, nothing is mapped to
 * an input or to a tensor of another kernel. */
void fsh_map_exact(FshValGraph *graph, const FshFusion *fusion, FshOpList ops, bool within_kernels);
void fsh_map_broadcasts(FshValGraph *graph, FshOpList ops, bool within_kernels);

/* Whether `producer` is computed by the same kernel as `op`. */
static inline bool fsh_shares_kernel(const FshTensor *producer, const FshOp *op)
{
    return !producer->is_input && producer->segment == op->outputs.items[0]->segment;
}
