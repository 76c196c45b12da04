/* The values that `print` shows: one, a tile, or one for each thread. */
#pragma once

#include "view/debug.h"

void fsh_view_grid(FshReply *reply, const FshGrid *grid);

/* One value, with who stored it if the cell knows. */
void fsh_view_cell(FshReply *reply, const FshKernel *kernel, const char *name, FshRecalled cell,
                   const char *absence, FshRadix radix);

/* The variables and locals that the thread has in its present function. */
void fsh_view_variables(FshReply *reply, const FshViewpoint *viewpoint);

/* A cell for each thread of a block. */
void fsh_view_across_threads(FshReply *reply, const FshKernel *kernel, const char *name,
                             const FshRecalled *cells, FshRadix radix);
