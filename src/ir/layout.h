/* Where a global tensor's elements lie in its buffer, under the present bindings. */
#pragma once

#include "ir/route.h"
#include "ir/tensor.h"

typedef struct {
    const FshTensor *tensor;
    int64_t size;   /* elements from the first to the last, gaps included */
    int64_t offset; /* elements from an aligned address to the first */

    /* The allocation domain; or the logical one, if that does not lead to it; or for an input with
     * strides whose allocation domain splits or merges, the order that it was declared in. */
    FshAxisList axes;
    /* For each of those; 0 for a broadcast or a reduction. */
    int64_t *allocation_strides;
    /* For each of those: its stride is not, or is not declared to be, the next inner one's span. */
    bool *has_gap;
    const FshAxis *misdeclared; /* one that is declared contiguous and has a gap, or NULL */
    /* For each visible axis, or NULL if the allocation domain splits or merges them. */
    int64_t *strides;
    FshAxisList visible;
    FshRoute route; /* from the visible axes to those of `axes` that take memory */
} FshLayout;

/* False if it lies before a reshape, resize or rfactor, where propagation can leave the loops. */
bool fsh_allocation_descends(FshArena *arena, const FshTensor *tensor);

/* An input's strides are those that it was given, even if its elements then overlap. */
const FshLayout *fsh_layout_new(FshArena *arena, const FshTensor *tensor);

/* nvFuser's contiguity of `axes[position]`: as declared, or else as the bound strides are. */
bool fsh_counts_as_contiguous(const FshLayout *layout, int position);

/* False if each stride steps past all that the smaller ones reach. Broadcasts do not count. */
bool fsh_layout_may_overlap(const FshLayout *layout);

/* From the first element. */
int64_t fsh_layout_offset(const FshLayout *layout, const int64_t *coordinates);
