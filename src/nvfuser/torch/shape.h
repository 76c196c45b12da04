/* PyTorch's rules for the strides of a new tensor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/limits.h"

typedef struct {
    int rank;
    int64_t sizes[FSH_MAX_RANK];
    int64_t strides[FSH_MAX_RANK];
    int64_t offset;
} FshTorchShape;

typedef enum {
    FSH_TORCH_PRESERVE,
    FSH_TORCH_CONTIGUOUS,
    FSH_TORCH_CHANNELS_LAST,    /* for rank 4 */
    FSH_TORCH_CHANNELS_LAST_3D, /* for rank 5 */
} FshTorchFormat;

/* These two saturate. The second counts the storage up to the last element, the offset included. */
int64_t fsh_torch_count(const FshTorchShape *shape);
int64_t fsh_torch_reach(const FshTorchShape *shape);

/* The strides of axes of size 1 do not count in these. */
bool fsh_torch_has_format(const FshTorchShape *shape, FshTorchFormat format);
bool fsh_torch_same_strides(const FshTorchShape *a, const FshTorchShape *b);
bool fsh_torch_is_dense(const FshTorchShape *shape); /* no gaps and no overlap, in some order */
/* False if each stride steps past all that the smaller ones reach. */
bool fsh_torch_may_overlap(const FshTorchShape *shape);

/* Makes it the shape of a fresh copy. False if the format does not suit the rank. */
bool fsh_torch_lay_out(FshTorchShape *shape, FshTorchFormat format);

/* Gives `view`, which has its sizes, the strides that see `old`'s elements in their row-major
 * order. False if none do. */
bool fsh_torch_view(const FshTorchShape *old, FshTorchShape *view);
/* Likewise for a broadcast of `old` to those sizes. */
bool fsh_torch_expand(const FshTorchShape *old, FshTorchShape *view);

/* The result of an element-wise operation. False if the operands do not broadcast. */
bool fsh_torch_elementwise(const FshTorchShape *const *operands, int count, FshTorchShape *result);

/* The place in the storage of row-major element `element`. */
int64_t fsh_torch_place(const FshTorchShape *shape, int64_t element);
