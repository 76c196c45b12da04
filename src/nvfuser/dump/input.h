/* Declares the inputs of a dump, which has their extents but no sizes, strides or values. */
#pragma once

#include "nvfuser/dump/dump.h"

void fsh_dump_declare(FshDump *dump, const FshDumpInput *input);

/* Declares an input with all the logical axes of `tensor`, and yields its name. */
const char *fsh_dump_declare_source(FshDump *dump, const FshDumpTensor *tensor);
