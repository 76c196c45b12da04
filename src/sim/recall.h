/* The elements of a tensor, as a paused debugger knows them. */
#pragma once

#include "sim/debugger.h"

enum { FSH_MOST_RECALLED = 1 << 16 };

typedef struct {
    bool is_known;
    FshValue value;
    /* Unless the tensor lies whole in global memory: who stored it, and where. */
    const FshStmt *stmt;
    int thread;
} FshRecalled;

/* The buffer in global memory that holds all of the tensor, or NULL. */
const FshBuffer *fsh_whole_buffer(const FshProgram *program, const FshTensor *tensor);

/* The tile's cells in row-major order; there are at most FSH_MOST_RECALLED. A local or shared
 * tensor exists only in passing, so its cells are what this block has last stored in them. */
const FshRecalled *fsh_recall_tile(FshArena *arena, FshDebugger *debugger, const FshTile *tile,
                                   GError **error);

/* The same, from an array that holds the whole tensor. */
const FshRecalled *fsh_array_tile(FshArena *arena, const FshArray *array, const FshTile *tile);

/* Narrows the tile to what this block has stored so far. It is empty if that is nothing. */
bool fsh_narrow_to_stored(FshDebugger *debugger, FshTile *tile, GError **error);

/* -1 if it overflows. */
int64_t fsh_tile_shape(const FshTile *tile, int64_t *shape);
