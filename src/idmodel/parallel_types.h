/* Spreads each parallel type over its loop group, and says what indexes each loop. */
#pragma once

#include "idmodel/model.h"

/* The parallel type of `axis` once types have spread through the loop groups. */
FshParallelType fsh_spread_parallel_type(const FshIdModel *model, const FshAxis *axis);

/* Fails if a loop group holds two parallel types. */
bool fsh_check_parallel_types(const FshIdModel *model, GError **error);

/* The sentence of that failure, for two axes of one loop. */
const char *fsh_parallel_conflict_text(FshArena *arena, const FshAxis *a, const FshAxis *b);

void fsh_spread_parallel_types(FshIdModel *model);
