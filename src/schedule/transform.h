/* Splits, merges, resizes and reorders of a tensor's loop or allocation domain. */
#pragma once

#include "ir/fusion.h"

typedef enum { FSH_LOOP_DOMAIN, FSH_ALLOCATION_DOMAIN } FshScheduledDomain;

/* Makes a negative axis number count from the end, and checks its range. */
bool fsh_resolve_axis(const FshTensor *tensor, FshScheduledDomain domain, int *axis,
                      GError **error);
/* The same for a position among the loops. */
bool fsh_resolve_position(const FshTensor *tensor, int *position, GError **error);

/* The factor need not divide the extent, because lowering guards the tail. */
bool fsh_split(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain, int axis,
               int64_t factor, bool factor_is_inner, GError **error);
bool fsh_merge(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain, int outer,
               int inner, GError **error);

/* The loop gains `left` trips before its first and `right` after its last; negative ones it loses.
 */
bool fsh_resize(FshFusion *fusion, FshTensor *tensor, int axis, int64_t left, int64_t right,
                GError **error);

/* Repeats `model` on `axes`, which belong to one tensor or, `is_backward`, undoes it there. It
 * leaves the loops as they are. NULL if the axes do not fit it. */
FshTransform *fsh_make_like(FshFusion *fusion, const FshTransform *model, FshAxis *const *axes,
                            bool is_backward, GError **error);
/* The same on the tensor's loops at `positions`, which the outputs replace. */
bool fsh_transform_like(FshFusion *fusion, FshTensor *tensor, const FshTransform *model,
                        FshIntList positions, bool is_backward, GError **error);

typedef struct {
    int from;
    int to;
} FshMove;
typedef FSH_LIST(FshMove) FshMoveList;

bool fsh_reorder(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain, FshMoveList moves,
                 GError **error);

/* `axes` is the tensor's loop or logical domain. */
void fsh_set_allocation(FshFusion *fusion, FshTensor *tensor, FshAxisList axes);

/* Fails unless the two may be merged. */
bool fsh_check_merge(const FshAxis *outer, const FshAxis *inner, GError **error);

/* Replaces the loop domain, unless that would change a loop which inlining or a swizzle relies on,
 * or pass a limit. `loop` is copied. */
bool fsh_set_loops(FshFusion *fusion, FshTensor *tensor, FshAxisList loop, GError **error);
