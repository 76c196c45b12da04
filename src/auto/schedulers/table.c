#include "auto/schedulers/table.h"

#include "auto/analysis/groups.h"
#include "auto/schedulers/attention.h"
#include "auto/schedulers/matmul.h"
#include "auto/schedulers/normalization.h"
#include "auto/schedulers/pointwise.h"
#include "auto/schedulers/reduction.h"
#include "auto/schedulers/scan.h"
#include "auto/schedulers/transpose.h"

static const FshScheduler schedulers[] = {
    {.name = "attention",
     .summary = "a block walks the keys twice, and the scores never leave the chip",
     .needs = "a softmax between two products of halves, with heads at most 256 wide",
     .launch = FSH_LAUNCHES_ALONE,
     .accepts = fsh_accepts_attention,
     .schedule = fsh_schedule_attention},
    {.name = "matmul",
     .summary = "tiles of both operands pass through shared memory, and the sums stay in registers",
     .needs = "a sum of products in which each operand has an axis that the other lacks",
     .launch = FSH_LAUNCHES_ALONE,
     .accepts = fsh_accepts_matmul,
     .schedule = fsh_schedule_matmul},
    {.name = "normalization",
     .summary = "rows stay on the chip between their reductions",
     .needs = "a reduction whose result meets its rows again, and rows that fit on the chip",
     .launch = FSH_LAUNCHES_ALONE,
     .rotates = true,
     .accepts = fsh_accepts_normalization,
     .schedule = fsh_schedule_normalization},
    {.name = "reduction",
     .summary = "one pass over the reduced axes",
     .needs = "a reduction",
     .launch = FSH_LAUNCHES_BY_SIZE,
     .accepts = fsh_accepts_reduction,
     .schedule = fsh_schedule_reduction},
    {.name = "scan",
     .summary = "each line is walked once, with its running total in registers",
     .needs = "a scan",
     .launch = FSH_LAUNCHES_ALONE,
     .accepts = fsh_accepts_scan,
     .schedule = fsh_schedule_scan},
    {.name = "resize",
     .summary = "slices, pads and cats of computed rows pass through shared memory",
     .needs = "a slice, pad or cat of computed values, along rows that fit in shared memory",
     .launch = FSH_LAUNCHES_FLAT,
     .accepts = fsh_accepts_resize,
     .schedule = fsh_schedule_resize},
    {.name = "transpose",
     .summary = "tiles in shared memory, so that both layouts are accessed along their rows",
     .needs = "full-sized operands whose innermost axes differ, and no reduction",
     .launch = FSH_LAUNCHES_ALONE,
     .accepts = fsh_accepts_transpose,
     .schedule = fsh_schedule_transpose},
    {.name = "pointwise",
     .summary = "each thread takes a few elements all the way",
     .needs = "ops that are not fused with a reduction",
     .launch = FSH_LAUNCHES_FLAT,
     .rotates = true,
     .accepts = fsh_accepts_pointwise,
     .schedule = fsh_schedule_pointwise},
};

const FshScheduler *fsh_scheduler(int index)
{
    return index < (int)G_N_ELEMENTS(schedulers) ? &schedulers[index] : NULL;
}

/* No scheduler takes a group whose rows do not fit on the chip, so it has to be cut: first the
 * column reductions are let go, and if there are none, each reduction ends a group. */
static void constrain_to_cut(FshAutoPlan *plan, const FshFusionGroup *group)
{
    bool has_columns = fsh_has_role(group, FSH_WALKED);
    FSH_EACH (op, group->ops)
        if (fsh_op_has(op, FSH_REDUCES) &&
            !!(fsh_constraints(plan, op) & FSH_COLUMN_STAGE) == has_columns)
            fsh_constrain(plan, op, has_columns ? FSH_STAYS_APART : FSH_ENDS_GROUP);
}

bool fsh_assign_schedulers(FshAutoPlan *plan)
{
    bool lacks_one = false;
    FSH_EACH (group, plan->groups) {
        for (int i = 0; fsh_scheduler(i) && !group->scheduler; i++)
            if (schedulers[i].accepts(plan, group))
                group->scheduler = &schedulers[i];
        if (!group->scheduler)
            constrain_to_cut(plan, group);
        lacks_one |= !group->scheduler;
    }
    return lacks_one;
}
