/* Questions about groups, and the rule for making one of two. */
#pragma once

#include "auto/analysis/plan.h"

/* The group of a live op, through any merges. */
FshFusionGroup *fsh_fusion_group_of(const FshAutoPlan *plan, const FshOp *op);
FshFusionGroup *fsh_surviving_group(FshFusionGroup *group);
bool fsh_is_read_in(const FshAutoPlan *plan, const FshTensor *tensor, const FshFusionGroup *group);

/* With NULL for an axis that has none. */
FshIterDimList fsh_iter_dims_of(FshAutoPlan *plan, FshAxisList axes);

/* The same, with NULL for broadcasts too: they take the place of what resolves them. */
FshIterDimList fsh_real_iter_dims(FshAutoPlan *plan, FshAxisList axes, FshIterDimList iter_dims);
FshIterDimList fsh_with_role(FshAutoPlan *plan, FshIterDimList dimensions, FshRole role);
bool fsh_has_role(const FshFusionGroup *group, FshRole role);

/* The length of the pieces of its rows that `fold` swaps in registers, or 0. */
int64_t fsh_rotation_period(FshAutoPlan *plan, const FshTensor *tensor, const FshOp *fold);
/* How `consumer` reads `tensor`. */
FshTransfer fsh_read_by(FshAutoPlan *plan, FshTensor *tensor, FshOp *consumer);

/* Whether two reads name the same element at each point. It may bind the dimensions of `owner` to
 * make them so, and fsh_settle_iter_dims then keeps or takes back those bindings. */
bool fsh_match_reads(FshAutoPlan *plan, const FshTransfer *pattern, const FshTransfer *target,
                     const FshFusionGroup *owner);

/* The cut that an earlier attempt asks for after `op`, or NULL. */
const FshCut *fsh_forced_cut(const FshAutoPlan *plan, const FshOp *op);
/* Whether a chain of cuts leads from one to the other. */
bool fsh_group_precedes(FshAutoPlan *plan, FshFusionGroup *from, const FshFusionGroup *to);

/* Makes the group of `guests` part of that of `hosts`, if it fits in. Both read one op. */
bool fsh_absorb_group(FshAutoPlan *plan, const FshTransfer *hosts, const FshTransfer *guests);

/* The innermost dimension of any size is one that the group reduces along its rows. */
bool fsh_reduces_innermost(const FshFusionGroup *group);

/* Some op needs two of its reductions, so the last block to finish one could not go on alone. */
bool fsh_reductions_meet(const FshFusionGroup *group);

static inline bool fsh_is_pointwise(const FshFusionGroup *group)
{
    return !fsh_has_role(group, FSH_REDUCED) && !fsh_has_role(group, FSH_WALKED);
}
