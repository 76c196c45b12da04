/* Catches races in shared and global memory. */
#pragma once

#include "sim/block.h"

bool fsh_check_reads(FshBlockState *block, const FshSite *site);

/* Stamps the writes that are plainly safe, and returns the first lane whose write is not. */
int fsh_stamp_plain_writes(FshBlockState *block, const FshSite *site, bool is_contiguous);

/* Then writes lane by lane, since a lane's value may excuse its conflict with the last. */
bool fsh_write_checked(FshBlockState *block, const FshSite *site, int first_unchecked);

/* After a write of values of which some are tainted. */
bool fsh_store_taints(FshBlockState *block, const FshSite *site);
void fsh_land_copy(FshBlockState *block, const FshSite *site, int64_t index, int lane);
FshFaultKind fsh_judge_memory(const FshMachine *machine, const FshBlockState *block,
                              const FshBuffer *buffer, int64_t index);
