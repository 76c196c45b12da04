#include "auto/schedulers/rotation.h"

#include "auto/analysis/groups.h"

int64_t fsh_rotated_pieces(const FshFusionGroup *group)
{
    return group->period ? FSH_LAST(group->dimensions)->size / group->period : 1;
}

static bool can_rotate(FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshIterDimList reduced = fsh_with_role(plan, group->dimensions, FSH_REDUCED);
    if (!group->scheduler->rotates || group->boundary || group->has_long_rows ||
        fsh_has_role(group, FSH_WALKED) || fsh_rotated_pieces(group) > FSH_MOST_PIECES ||
        FSH_ANY(dimension, reduced, dimension != FSH_LAST(group->dimensions)))
        return false;
    return FSH_ALL(op, group->rotations,
                   FSH_LAST(fsh_iter_dims_of(plan, fsh_result(op)->logical)) ==
                       FSH_LAST(group->dimensions));
}

bool fsh_review_rotations(FshAutoPlan *plan)
{
    bool has_changed = false;
    FSH_EACH (group, plan->groups) {
        if (!group->rotations.count || can_rotate(plan, group))
            continue;
        FSH_EACH (op, group->rotations)
            fsh_constrain(plan, op, FSH_READS_MEMORY);
        has_changed = true;
    }
    return has_changed;
}

FshAxis *fsh_write_pieces(FshScript *script, const FshFusionGroup *group, FshAxis **vectors)
{
    fsh_because(script, "a thread holds the same places of all %" PRId64 " pieces, and swaps them",
                fsh_rotated_pieces(group));
    return fsh_write_outer_split(script, vectors, fsh_rotated_pieces(group));
}
