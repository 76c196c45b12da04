/* A dump shows a reduction in its stages. It is defined whole, and `rfactor` makes them again. */
#pragma once

#include "nvfuser/dump/dump.h"

bool fsh_dump_define_reduction(FshDump *dump, const FshDumpOp *op);
