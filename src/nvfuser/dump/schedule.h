/* Brings the tensors of a dump to the state that it shows: loops, then numbers, then inlining. */
#pragma once

#include "nvfuser/dump/dump.h"

void fsh_dump_restate_loops(FshDump *dump);
void fsh_dump_restate_inlining(FshDump *dump);
