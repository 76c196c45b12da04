/* Reads the dumps of a log's segments, and names their tensors as those of one fusion. */
#pragma once

#include "nvfuser/log/segments.h"

typedef struct {
    FshDraft *draft;
    FshArena *arena;
    FshDumpSet *set;
    FshDump *whole;             /* or NULL */
    FshLogSegmentList segments; /* in the order in which they run */
    GHashTable *carriers; /* the printed name of an input or of a segment's output -> the tensor */
    GHashTable *read;     /* the printed names of the segments' inputs */
} FshStitching;

FshStitching fsh_read_segments(FshDumpSet *set, FshSegmentation found);
