/* Lazy arrays whose elements are fetched when they are asked for, so that judging a few elements of
 * a huge tensor costs only what those depend on. */
#pragma once

#include "reference/lazy_array.h"

/* Whether a tensor that is computed this many calls deep waits until it is asked for. */
bool fsh_waits_for_demand(const FshReferenceJob *job, int depth);

/* Makes `cache`, which has the shape of `source` and no contents, keep each element once it is
 * read. */
void fsh_fill_on_demand(FshLazyArray *cache, FshLazyArray *source);

FshLazyArray *fsh_drawn_on_demand(const FshInputDraw *draw);
