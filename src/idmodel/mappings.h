/* What the exact, almost-exact, broadcast and permissive graphs each map. */
#pragma once

#include "idmodel/model.h"

/* Each extends the graph that it is given, which holds the tensors of `ops`. With `within_kernels`,
 * nothing is mapped to an input or to a tensor of another kernel. */
void fsh_map_exact(FshValGraph *graph, FshOpList ops, bool within_kernels);
void fsh_map_trivial_transforms(FshValGraph *graph);
void fsh_map_broadcasts(FshValGraph *graph, FshOpList ops, bool within_kernels);
void fsh_map_forwards(FshValGraph *graph, FshOpList ops);
