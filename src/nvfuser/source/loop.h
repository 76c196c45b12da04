/* Follows a paste's loops, and makes an endless one run out of fuel soon. */
#pragma once

#include "nvfuser/source/evaluate.h"

FshFlow fsh_reader_loop(FshReader *reader, const FshTree *tree);
