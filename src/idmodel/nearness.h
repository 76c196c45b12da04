/* The model knows a group by whichever member came first, which may lie anywhere in the fusion. An
 * explanation names instead the member that is nearest to the tensor that was asked about. */
#pragma once

#include "idmodel/promotion.h"

typedef struct {
    const FshIdModel *model;
    const int *ranks; /* by tensor id: 1 for the subject, then outwards; 0 if nothing leads there */
} FshNearness;

/* Around the tensor of `axis`, or of its loop if promotion made it. */
FshNearness fsh_nearness(FshArena *arena, const FshIdModel *model, const FshAxis *axis);

/* Whether `a` is nearer than `b`. An axis of no tensor is farthest. */
bool fsh_is_nearer(const FshNearness *nearness, const FshAxis *a, const FshAxis *b);

/* The nearest axis that is exactly mapped to `axis`, as promotion sees it; the second keeps to its
 * loop as well. */
FshAxis *fsh_nearest_equal(const FshNearness *nearness, const FshAxis *axis);
FshAxis *fsh_nearest_equal_in_loop(const FshNearness *nearness, const FshAxis *axis);
/* Likewise, and made by a transform like the one that makes `axis`, of such axes. */
FshAxis *fsh_nearest_twin_in_loop(const FshNearness *nearness, const FshAxis *axis);

/* The nearest of an event's resolutions, but none that stretches to the extent of `unlike`, which
 * may be NULL. */
FshAxisPair fsh_nearest_resolution(const FshNearness *nearness, const FshPromotionEvent *event,
                                   const FshAxis *unlike);
