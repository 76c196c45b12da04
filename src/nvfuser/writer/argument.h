/* The PyTorch tensor or the number that an exported fusion is run with, for one input. */
#pragma once

#include "base/limits.h"
#include "nvfuser/writer/writer.h"

/* A global tensor as a view of a flat storage. */
typedef struct {
    int rank;
    int64_t sizes[FSH_MAX_RANK];
    int64_t strides[FSH_MAX_RANK];
    int64_t offset;
    int64_t storage_size;
    bool is_strided; /* it is not the whole storage in row-major order */
} FshStridedView;
FshStridedView fsh_strided_view(FshArena *arena, const FshTensor *tensor);

/* `input` is the final fusion's. */
const char *fsh_write_argument(FshWriter *writer, FshOperand input);
