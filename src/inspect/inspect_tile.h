/* Reads subscripts: of a tensor in its coordinates, or of a buffer as the CUDA writes them. */
#pragma once

#include "inspect/inspect.h"

/* T, T[i, j] or T[a:b, j], within the tensor's shape, or the element that the kernel's own T[INDEX]
 * stands for. The viewpoint may have no machine. */
bool fsh_inspect_tile(const FshInspector *inspector, const FshNode *node, FshTile *tile,
                      GError **error);

/* The buffer if `node` addresses memory as the CUDA does: T.buffer[i], scratch[i], or T[i] where T
 * does not have one axis or the kernel itself has T[i]. Else NULL. */
const FshBuffer *fsh_addressed_buffer(const FshInspector *inspector, const FshNode *node);

/* Its subscript, as a tile of one axis. */
bool fsh_inspect_places(const FshInspector *inspector, const FshNode *node, const FshBuffer *buffer,
                        FshTile *tile, GError **error);
