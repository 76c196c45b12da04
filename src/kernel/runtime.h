/* Device functions that any kernel may call. They are IR, so the checkers watch them too. */
#pragma once

#include "kernel/build.h"

/* Every thread of the grid waits, and then sees all earlier writes. `counter` is the kernel's own,
 * and the launch must be cooperative. */
FshStmt *fsh_append_grid_barrier(FshKernelBuilder *builder, FshBlock *block, FshBuffer *counter);

/* What fsh_random_draw gives for these two i64. */
const FshExpr *fsh_append_uniform_draw(FshKernelBuilder *builder, FshBlock *block,
                                       const FshExpr *stream, const FshExpr *count);
