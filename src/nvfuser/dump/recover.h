/* A dump of the math alone shows loops but no transforms. Extents such as ceilDiv(i0 * i1, 4) still
 * tell which splits and merges made them, so these are undone one by one. */
#pragma once

#include "nvfuser/dump/dump.h"

/* Works out the domains of a tensor whose transforms are not printed. */
void fsh_dump_recover(FshDump *dump, FshDumpTensor *tensor);
