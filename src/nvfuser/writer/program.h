/* Writes what the worker executes: a Python function `define(fd)`, which returns its variables.
 * Tensor number N is `tN`, and nothing in it is text of the user's. */
#pragma once

#include "nvfuser/writer/segment.h"

typedef struct {
    const char *code;
    FshOperandList inputs; /* the fusion's own, in the order of the code, as are the outputs */
    FshTensorList outputs;
    bool lacks_padding; /* Python has no pad_to_warp */
} FshWorkerProgram;

enum { FSH_FOR_NVFUSER_TO_SCHEDULE = -1 };

/* One segment with its schedule, or the whole definition. The other arguments are fsh_export's. */
const FshWorkerProgram *fsh_write_program(FshArena *arena, int segment, const FshFusion *fusion,
                                          FshDraftStatementList journal,
                                          FshSessionCallbacks callbacks, GError **error);
