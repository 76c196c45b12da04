/* Where a global tensor's elements lie in its buffer, under the present bindings. */
#pragma once

#include "ir/route.h"
#include "ir/tensor.h"

typedef struct {
    const FshTensor *tensor;
    int64_t size; /* elements, gaps included */

    /* The allocation domain, or the logical one if that does not lead to it. */
    FshAxisList axes;
    /* For each of those; 0 for a broadcast or a reduction. */
    int64_t *allocation_strides;
    /* For each visible axis, or NULL if the allocation domain splits or merges them. */
    int64_t *strides;
    FshAxisList visible;
    FshRoute route; /* from the visible axes to those of `axes` that take memory */
} FshLayout;

/* False if it lies before a reshape, resize or rfactor, where propagation can leave the loops. */
bool fsh_allocation_descends(FshArena *arena, const FshTensor *tensor);

/* A gap that the bound sizes have outgrown closes, so that no two elements share an address. */
const FshLayout *fsh_layout_new(FshArena *arena, const FshTensor *tensor);

int64_t fsh_layout_offset(const FshLayout *layout, const int64_t *coordinates);
