/* Each operation of a dump becomes the definition that makes exactly its tensors. */
#pragma once

#include "nvfuser/dump/dump.h"

void fsh_dump_define(FshDump *dump, const FshDumpOp *op);
/* For a tensor that has been defined and gets no schedule: the order of its axes in memory. */
void fsh_dump_define_layout(FshDump *dump, const FshDumpTensor *tensor);
