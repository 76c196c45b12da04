/* Executes register code for all the lanes of one block. */
#pragma once

#include "sim/block.h"

FshBlockStatus fsh_block_run(FshBlockState *block);
