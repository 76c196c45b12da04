/* Scheduling steps as nvFuser's calls. Each yields false, with nothing written, if the format has
 * no call for it. */
#pragma once

#include "nvfuser/writer/writer.h"

/* What becomes of a step when each tensor's own transforms are written in the journal's place. */
typedef enum {
    FSH_IN_PLACE,
    FSH_FROM_TENSORS, /* what it did can be read from them in the end */
    FSH_AFTER_LOOPS,  /* it needs the loops to be there */
} FshRestating;

typedef struct {
    FshRestating restating;
    bool is_dispensable; /* the rest of a schedule holds without it */
} FshStepExport;

const FshStepExport *fsh_step_export(FshStepKind kind);

/* It has just run on the scratch session. */
bool fsh_write_step(FshWriter *writer, const FshStep *step);
bool fsh_write_allocation(FshWriter *writer, const FshTensor *tensor);
