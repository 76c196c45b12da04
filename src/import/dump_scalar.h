/* What the constants and words of a dump's expressions mean. */
#pragma once

#include "import/dump.h"

/* As in `float(-inf)`. False, with `value` as it was, for anything else. */
bool fsh_dump_constant(const FshTree *tree, double *value);

/* Whether this call's `fmax` or `fmin` is C's. It is max or min on scalars, and in a dump from
 * before tensors had their dtypes in their names. */
bool fsh_dump_lets_nan_lose(FshDump *dump, const FshTree *call);
