/* Group norm reduces over a part of an axis that a later reshape merges again. Such an axis is
 * given two dimensions, and the tensors after the reshape are split to match. No propagation can
 * cross that reshape boundary, so each side has a reference of its own; lowering still proves that
 * the threads agree. */
#include "auto/segmentation/reshape_boundaries.h"

#include "auto/analysis/groups.h"

static bool has_constant_parts(const FshIterDim *half)
{
    const FshIterDim *whole = fsh_resolve_iter_dim(half->parts[0]);
    FshAxis *const *parts = half->transform->inputs;
    return whole->kind == FSH_ITER_DIM_PLAIN && whole->axis->extent->is_constant &&
           parts[0]->extent->is_constant && parts[1]->extent->is_constant &&
           parts[0]->kind != FSH_AXIS_BROADCAST && parts[1]->kind != FSH_AXIS_BROADCAST;
}

void fsh_propose_reshape_boundary(FshAutoPlan *plan, const FshFusionGroup *group,
                                  FshIterDimList kept)
{
    const FshIterDim *half = NULL;
    FSH_EACH (iter_dim, kept) {
        iter_dim = fsh_resolve_iter_dim(iter_dim);
        if (!iter_dim || iter_dim->kind == FSH_ITER_DIM_PLAIN)
            continue;
        if (half || iter_dim->kind == FSH_ITER_DIM_JOINED || !has_constant_parts(iter_dim))
            return;
        half = iter_dim;
    }
    if (!half || !fsh_is_pointwise(group) || plan->fallback != FSH_NO_FALLBACK ||
        g_hash_table_contains(plan->boundaries, group->origin))
        return;
    FshReshapeBoundary boundary = {fsh_resolve_iter_dim(half->parts[0])->axis, half->transform};
    if (fsh_axis_position(fsh_result(group->origin)->logical, boundary.axis) < 0)
        return;
    g_hash_table_insert(plan->boundaries, (void *)group->origin,
                        fsh_arena_copy(plan->arena, &boundary, sizeof boundary));
    plan->has_new_boundary = true;
}

bool fsh_review_reshape_boundaries(FshAutoPlan *plan)
{
    bool has_changed = plan->has_new_boundary;
    plan->has_new_boundary = false;
    FSH_EACH (group, plan->groups) {
        if (group->boundary && (!group->is_persistent || fsh_has_role(group, FSH_WALKED))) {
            g_hash_table_insert(plan->boundaries, (void *)group->origin, NULL);
            has_changed = true;
        }
    }
    return has_changed;
}
