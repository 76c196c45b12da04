/* What users type at a paused kernel: fsh's expressions, or C's as the listed source has them. */
#pragma once

#include "lang/syntax.h"

/* C's forms become calls and operators of fsh's: `(float)x` is float(x), `a ? b : c` is
 * where(a, b, c) and `!a` is `not a`. Numbers have the dtypes that C gives them. */
const FshNode *fsh_parse_inspected(FshArena *arena, const char *text, FshPosition position,
                                   GError **error);

/* The type that a call of this name casts to. `index_dtype` is the kernel's. */
bool fsh_find_cast(const char *name, FshDType index_dtype, FshDType *dtype);
