/* Each operation of a dump becomes the definition that makes exactly its tensors. */
#pragma once

#include "nvfuser/dump/dump.h"

/* dump_define.c and dump_reduction.c */
void fsh_dump_define(FshDump *dump, const FshDumpOp *op);
