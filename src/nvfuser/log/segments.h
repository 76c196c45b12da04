/* Finds which dumps, kernel and launch of a log belong together, and the order in which they ran.
 */
#pragma once

#include "nvfuser/dump/dump.h"
#include "nvfuser/log/outline.h"

/* Any of its parts may be missing. */
typedef struct {
    int group;
    const FshPrint *listing; /* in `segmented_fusion` */
    const FshPrint *math;
    const FshPrint *schedule;
    const FshPrintedKernel *kernel;
    const FshPrintedLaunch *launch;

    bool is_aten;

    /* The import fills in the rest. */
    FshDump *dump;
    bool is_left_unscheduled;
    bool is_view; /* `dump` is a part of the complete fusion's */
    /* The tensor of `dump` for each input and output, in the order of the kernel's parameters.
     * Empty if the log does not tell that order. */
    FshDumpTensorList read;
    FshDumpTensorList written;
    FshDumpTensorList results; /* in any order */
    FshDraftStatementList definitions;
} FshLogSegment;
typedef FSH_LIST(FshLogSegment *) FshLogSegmentList;

typedef struct {
    const FshPrint *whole; /* the complete fusion, or NULL */
    FshLogSegmentList segments;
    const FshPrint *lost; /* a schedule that fits none of the listed segments, or NULL */
    int dumps_left;       /* that are of other fusions, as far as one can tell */
} FshSegmentation;

FshSegmentation fsh_find_segments(FshArena *arena, const FshLog *log);

/* The dump that has the most to say of it; NULL if there is only a kernel. */
const FshPrint *fsh_segment_print(const FshLogSegment *segment);
/* Its outputs by the names that other segments read, which a schedule may change. */
FshTextList fsh_segment_outputs(const FshLogSegment *segment);
/* Its scalar inputs in the order of the parameters; none if the log does not tell that order. */
FshTextList fsh_segment_scalars(FshArena *arena, const FshLogSegment *segment);
bool fsh_is_tensor_name(const char *printed);
