/* Declares the inputs of a dump. It has their extents; a launch has the sizes and strides. */
#pragma once

#include "nvfuser/dump/dump.h"

void fsh_dump_declare(FshDump *dump, const FshDumpInput *input);

/* For an input of a segment, which the session has already as the tensor `name`. */
void fsh_dump_join(FshDump *dump, FshDumpTensor *tensor, const char *name);
/* A launch shows that the tensor has this shape. Call it before any input is declared. */
void fsh_dump_learn_sizes(FshDump *dump, const FshDumpTensor *tensor, const FshTorchShape *shape);

/* Declares an input with all the logical axes of `tensor`, and yields its name. */
const char *fsh_dump_declare_source(FshDump *dump, const FshDumpTensor *tensor);
