/* Inlining computes a tensor inside loops that it shares with its consumers. */
#pragma once

#include "ir/fusion.h"

typedef enum {
    FSH_INLINE_WHOLE,              /* nothing stops it: it has no more axes */
    FSH_INLINE_INPUT,              /* an input is not computed */
    FSH_INLINE_SEGMENT,            /* `consumer` is in another kernel */
    FSH_INLINE_REDUCTION,          /* `axis` is one */
    FSH_INLINE_PARALLEL,           /* `axis` is vectorized, bulk, grouped or unrolled */
    FSH_INLINE_PERSISTENT,         /* `consumer` needs `axis` again after `reduction` is done */
    FSH_INLINE_TWO_EXTENTS,        /* a broadcast in `axis` is stretched to both `resolvers` */
    FSH_INLINE_LOOKED_UP,          /* `consumer` reads `axis` at computed indices */
    FSH_INLINE_MISMATCH,           /* `consumer` has `counterpart`, or nothing, in that place */
    FSH_INLINE_RESIZED,            /* `consumer` slices or pads `axis` */
    FSH_INLINE_CONSUMER_PARALLEL,  /* `counterpart` is vectorized, bulk, grouped or unrolled */
    FSH_INLINE_TRAILING_BROADCAST, /* only broadcasts are left before the limit */
} FshInlineRule;

typedef struct FshInlineLimit {
    int position; /* how many loops it can share */
    FshInlineRule rule;
    const FshAxis *axis; /* the first that it cannot share, perhaps a sibling's; or NULL */
    const FshTensor *consumer;
    const FshAxis *counterpart;
    const FshTensor *reduction;
    const FshAxis *resolvers[2];
    FshParallelType parallel;
    /* The last statement that tried to inline the tensor, or NULL, and the position it asked for.
     */
    const FshOrigin *origin;
    int asked;
    bool was_taken_back; /* that statement is an `uninline` */
} FshInlineLimit;

/* What `inline_most` would meet now. */
FshInlineLimit fsh_present_inline_limit(const FshFusion *fusion, const FshTensor *tensor);
/* What the last attempt to inline `tensor` met or, if there was none, the present limit. */
FshInlineLimit fsh_inline_limit(const FshFusion *fusion, const FshTensor *tensor);

/* Positions may be negative. Without `best_effort`, one past the limit is an error. */
bool fsh_inline_at(FshFusion *fusion, FshTensor *tensor, int position, bool best_effort,
                   GError **error);
/* Whatever the limits say. Lowering proves its reads, so it refuses what would then go wrong. */
bool fsh_force_inlining(FshFusion *fusion, FshTensor *tensor, int position, GError **error);
/* Shares the first `position` loops with the consumer that runs first, and leaves the buffer as
 * `compute_at` has it, so that the others find all of the tensor afterwards. */
bool fsh_compute_with(FshFusion *fusion, FshTensor *tensor, int position, bool best_effort,
                      GError **error);
/* That consumer, or NULL if its kernel has none. */
const FshTensor *fsh_computed_with(const FshFusion *fusion, const FshTensor *tensor);
/* `selected` has a flag for each tensor id, or is NULL for every tensor reached. */
bool fsh_inline_all_at(FshFusion *fusion, FshTensor *reference, int position, bool best_effort,
                       const bool *selected, GError **error);
/* Lowers the position. Like inlining, it steps back over broadcasts. */
bool fsh_uninline(FshFusion *fusion, FshTensor *tensor, int position, GError **error);
/* Where a step that asks for `position` leaves the tensor. */
int fsh_position_before_broadcasts(const FshTensor *tensor, int position);
/* Every live tensor, if `tensors` is empty. */
void fsh_inline_most(FshFusion *fusion, FshTensorList tensors);
