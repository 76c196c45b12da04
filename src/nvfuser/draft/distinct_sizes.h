/* Chooses sizes that differ from each other and divide nothing, so that a swapped axis or a missing
 * predicate shows. */
#pragma once

#include "ir/fusion.h"

/* A size for each of `symbols`, which meets the fusion's constraints and suits its vectors. A
 * symbol for which there is none keeps its own. The bindings are changed meanwhile, and put back.
 */
const int64_t *fsh_distinct_sizes(FshArena *arena, const FshFusion *fusion, FshScalarList symbols);
