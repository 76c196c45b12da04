/* Recognises what the user has copied from the paused kernel's CUDA, so that it keeps its meaning:
 * there T[i] indexes a buffer, and casts, `?:` and 0.5f are allowed. */
#pragma once

#include "lang/syntax.h"
#include "sim/viewpoint.h"

/* The part of the present line that `text` spells, or NULL. */
const FshExpr *fsh_quoted_expr(FshArena *arena, const FshViewpoint *viewpoint, const char *text);

/* The access that `node` spells, on the present line or, unless its index is a plain number,
 * anywhere in the kernel. Its buffer is NULL if there is none. */
FshAccess fsh_quoted_access(const FshViewpoint *viewpoint, const FshNode *node);
