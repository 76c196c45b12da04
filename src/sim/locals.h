/* Catches uninitialised and overwritten elements of threads' local buffers. */
#pragma once

#include "sim/block.h"

void fsh_declare_local(FshBlockState *block, int64_t birth);
bool fsh_check_local_read(FshBlockState *block, const FshSite *site);
void fsh_note_local_write(FshBlockState *block, const FshSite *site);
FshFaultKind fsh_judge_local(const FshBlockState *block, const FshBuffer *buffer,
                             const FshStorageSlot *storage_slot, int64_t index, int lane);
