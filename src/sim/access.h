/* Loads and stores: their bounds, their alignment and the moving of their bytes. */
#pragma once

#include "sim/block.h"

/* Here and in the checkers, a function yields false after an alarm. */
bool fsh_check_bounds(FshBlockState *block, const FshSite *site, bool *is_contiguous);
bool fsh_perform_load(FshBlockState *block, const FshSite *site);
bool fsh_perform_store(FshBlockState *block, const FshSite *site);

/* The same load, which no checker of races sees. */
bool fsh_load_unordered(FshBlockState *block, const FshSite *site);

/* Where a buffer's element is now. A local's is in the form of a slot. */
char *fsh_element_address(const FshBlockState *block, const FshBuffer *buffer,
                          const FshStorageSlot *storage_slot, int64_t index, int lane);
