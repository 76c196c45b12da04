/* Brings the tensors of a dump to the state that it shows: loops, then numbers, then inlining. */
#pragma once

#include "nvfuser/dump/dump.h"

void fsh_dump_schedule(FshDump *dump);
