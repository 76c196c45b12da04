/* nvFuser's ParallelDimensionMap: the size of each block and thread dimension of one kernel. */
#pragma once

#include "idmodel/id_model.h"

typedef struct {
    const FshScalar *size; /* unified; NULL if only broadcasts, or nothing, are bound to the type */
    const FshScalar *launched; /* by the kernel: 1 unless a loop of its own needs more */
    bool is_exact;
    bool lacks_warp_reduction; /* so `pad_to_warp`, which an axis asks for, does nothing */
    bool is_warp_padded;
    int64_t fixed_width; /* the SIZE of a `pad_to_warp`, which is launched if `size` fits; or 0 */
    FshAxisList axes;    /* one promoted axis for each distinct extent */
    FshAxisList inexact_axes; /* those not provably of that size */
} FshParallelDim;

typedef struct {
    FshParallelDim types[FSH_PARALLEL_TYPE_COUNT];
} FshParallelDims;

FshParallelDims *fsh_parallel_dims(FshArena *arena, const FshIdModel *model, int segment);
