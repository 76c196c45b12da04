/* Lets the two arms of an `if` wait for each other at barriers and shuffles that meet by count. */
#pragma once

#include "sim/block.h"

/* Each of these is given the block just past `instruction`, and leaves its `next` and `mask` at the
 * strand that runs on. The last two yield false after an alarm. */

/* The masks of both arms are set, and the block has the first. */
void fsh_begin_strands(FshBlockState *block, const FshInstruction *instruction);
bool fsh_end_strand(FshBlockState *block, const FshInstruction *instruction);
/* At a barrier or a shuffle, while there are other strands. */
bool fsh_suspend_strand(FshBlockState *block);
