/* Moves 16-byte vectors between memory, where each lane's lies in one piece, and the frame, where
 * each of its elements is a row of lanes. */
#pragma once

#include "sim/block.h"

static inline bool fsh_is_whole_vector(const FshSite *site)
{
    return site->index.is_varying && site->width * site->element_bytes == 16 &&
           (site->element_bytes == 2 || site->element_bytes == 4);
}

/* `memory` is the start of the site's buffer. */
void fsh_load_vectors(const FshBlockState *block, const FshSite *site, const char *memory);
void fsh_store_vectors(const FshBlockState *block, const FshSite *site, char *memory);

/* Eight floats or halves, as slots hold them. */
typedef uint32_t FshEightSlots __attribute__((vector_size(32), aligned(4), may_alias));

/* Takes each of the four as two rows of four, and transposes both squares. */
static inline __attribute__((always_inline)) void fsh_transpose_squares(FshEightSlots *rows)
{
    FshEightSlots pairs[4];
#pragma GCC unroll 2
    for (int i = 0; i < 4; i += 2) {
        pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        rows[2 * i] = __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        rows[2 * i + 1] =
            __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
}
