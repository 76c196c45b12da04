/* What a word of a dump's expressions means in that dump's vintage. */
#pragma once

#include "import/dump.h"

/* Whether this call's `fmax` or `fmin` is C's. It is max or min on scalars, and in a dump from
 * before tensors had their dtypes in their names. */
bool fsh_dump_lets_nan_lose(FshDump *dump, const FshTree *call);
