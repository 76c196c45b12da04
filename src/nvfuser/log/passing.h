/* Pairs what a launch was given with the tensors and scalars of its segment. */
#pragma once

#include "nvfuser/log/segments.h"

typedef struct {
    FshDumpTensor *tensor;
    const FshPrintedArgument *argument;
} FshPassing;
typedef FSH_LIST(FshPassing) FshPassingList;

/* Both are in the order of the parameters, and empty if the log does not tell it. */
FshPassingList fsh_passed_tensors(FshArena *arena, const FshLogSegment *segment, bool are_outputs);
FshTextList fsh_passed_scalars(FshArena *arena, const FshLogSegment *segment);
