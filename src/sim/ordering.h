/* What orders the accesses of different threads: barriers, fences with atomics, and the waits for
 * asynchronous copies. */
#pragma once

#include "sim/block.h"

void fsh_begin_ordering(FshBlockState *block);

/* A later turn of a block that waited. */
void fsh_resume_ordering(FshBlockState *block);
void fsh_pass_barrier(FshBlockState *block);
void fsh_pass_fence(FshBlockState *block);
bool fsh_perform_atomic(FshBlockState *block, const FshInstruction *instruction);
bool fsh_perform_poll(FshBlockState *block, const FshSite *site);
/* Once all blocks with lower numbers have ended. If that does not end the wait, nothing will. */
bool fsh_poll_earlier_blocks(FshBlockState *block, const FshSite *site);

/* The counter that `site` polls, if the block's last addition to it covers all that it did. */
const void *fsh_counter_arrived_at(const FshBlockState *block, const FshSite *site);

/* Whether `lane` has seen a counter that the block of `stamp` added to after it. */
bool fsh_has_acquired(const FshBlockState *block, FshStamp stamp, int lane);
/* The same through a chain of counters and other blocks. Slow, and so a last resort. */
bool fsh_has_inherited(FshBlockState *block, FshStamp stamp);
void fsh_issue_copies(FshBlockState *block, const FshSite *site);
void fsh_commit_copies(FshBlockState *block);
void fsh_await_copies(FshBlockState *block, int pending_groups);
