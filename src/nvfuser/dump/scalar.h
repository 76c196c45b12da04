/* What the constants and words of a dump's expressions mean. */
#pragma once

#include "nvfuser/dump/dump.h"

/* As in `float(-inf)`. False, with `value` as it was, for anything else. */
bool fsh_dump_constant(const FshTree *tree, double *value);

/* Whether this call's `fmax` or `fmin` is C's. It is max or min on scalars, and in a dump from
 * before tensors had their dtypes in their names. */
bool fsh_dump_lets_nan_lose(FshDump *dump, const FshTree *call);

/* As an fsh expression, after defining the scalars that it names. NULL after a problem. */
const char *fsh_dump_text(FshDump *dump, const FshTree *tree);

/* The session's scalar of this printed name, which is defined if need be. NULL after a problem. */
const char *fsh_dump_scalar(FshDump *dump, const char *name);

/* The same text for the same expression, without defining anything. */
const char *fsh_dump_key(FshDump *dump, const FshTree *tree);
bool fsh_dump_value(FshDump *dump, const FshTree *tree, int64_t *value);

/* Gives the splits and resizes of a tensor their amounts. Equal expressions get one scalar. */
void fsh_dump_fix_factors(FshDump *dump, const FshTensor *model);
