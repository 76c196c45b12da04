/* Evaluates what the user types against a paused kernel. */
#pragma once

#include "ir/fusion.h"
#include "lang/syntax.h"
#include "sim/recall.h"

typedef struct {
    const FshFusion *fusion;
    FshViewpoint viewpoint;
    /* For recalling elements of local and shared tensors, which replays the block. NULL where that
     * cannot be done. */
    FshDebugger *debugger;
    const FshProgram *program; /* whose names are known where the viewpoint has no machine */
} FshInspector;

/* Where something exists but holds no value, the error is FSH_ERROR_FAULT and says why not. */
bool fsh_inspect_value(const FshInspector *inspector, const FshNode *node, FshValue *value,
                       GError **error);

/* Fails on a name that means nothing anywhere in the program. */
bool fsh_check_names(const FshInspector *inspector, const FshNode *node, GError **error);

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
