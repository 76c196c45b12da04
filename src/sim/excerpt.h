/* Runs chosen blocks of one kernel alone, in time and memory that follow those blocks. */
#pragma once

#include "sim/block.h"

struct FshExcerpt {
    FSH_LIST(int64_t) blocks; /* ascending; x varies fastest */
    /* What the kernel finds in one place of a global buffer when it starts. */
    FshValue (*supply)(void *data, const FshBuffer *buffer, int64_t index);
    void *data;
    /* Starts empty, and gets the buffer of each global address that the blocks write. */
    GHashTable *written;
};

/* Both come just before a global access, whose indices are in bounds. */
void fsh_supply_loads(const FshBlockState *block, const FshSite *site);
void fsh_note_stores(const FshBlockState *block, const FshSite *site);
