/* Recognises a T[i] that the user has copied from the paused kernel's CUDA, where it indexes a
 * buffer and is not in the tensor's own coordinates. */
#pragma once

#include "lang/syntax.h"
#include "sim/viewpoint.h"

/* The access that `node` spells, on the present line or, unless its index is a plain number
 * in a kernel of fsh's, anywhere in the kernel. Its buffer is NULL if there is none. */
FshAccess fsh_quoted_access(const FshViewpoint *viewpoint, const FshNode *node);

/* nvFuser's kernels give further names to a tensor and to its sizes, as in `a5 = s4.logical_size;`,
 * which leave no trace in the IR. This spells `path`, such as "a5[1]", without them. */
const char *fsh_unaliased(FshArena *arena, const FshViewpoint *viewpoint, const char *path);
