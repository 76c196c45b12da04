/* What the almost-exact and the permissive graph each add to the graph that they start from. */
#pragma once

#include "idmodel/model.h"

void fsh_map_trivial_transforms(FshValGraph *graph);
void fsh_map_forwards(FshValGraph *graph, FshOpList ops);
