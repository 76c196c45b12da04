/* The almost-exact graph's two rules for splits that leave no remainder. */
#pragma once

#include "valgraph/val_graph.h"

void fsh_map_divisible_splits(FshValGraph *graph);
