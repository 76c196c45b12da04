/* Each operation of a dump becomes the definition that makes exactly its tensors. */
#pragma once

#include "nvfuser/dump/dump.h"

void fsh_dump_define(FshDump *dump, const FshDumpOp *op);
