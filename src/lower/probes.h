/* The same kernels, made to record the values that their operations read. */
#pragma once

#include "base/limits.h"
#include "lower/lower.h"

/* Where one tensor's values are recorded, in row-major order. An element that nothing reads keeps
 * the bytes that the buffer had. */
typedef struct {
    const FshTensor *tensor;
    const FshBuffer *buffer; /* global; the tensors of one dtype share it */
    int64_t first;
    int rank;
    int64_t shape[FSH_MAX_RANK]; /* 1 along a broadcast axis, expanded or not */
} FshProbe;
typedef FSH_LIST(FshProbe) FshProbeList;

/* Runs all the passes of a new lowering, with a probe on each of `tensors`. The list belongs to the
 * lowering. */
bool fsh_lower_with_probes(FshLowering *lowering, FshTensorList tensors, FshProbeList *probes,
                           GError **error);
