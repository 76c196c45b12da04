/* The table of schedulers, and the rounds of planning that end in their statements. */
#include "auto/schedulers.h"

#include "auto/auto.h"
#include "auto/recipe.h"

static const FshScheduler schedulers[] = {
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
     .accepts = fsh_accepts_normalization,
     .schedule = fsh_schedule_normalization},
    {.name = "reduction",
     .summary = "one pass over the reduced axes",
     .needs = "a reduction",
     .launch = FSH_LAUNCHES_BY_SIZE,
     .accepts = fsh_accepts_reduction,
     .schedule = fsh_schedule_reduction},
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
     .accepts = fsh_accepts_pointwise,
     .schedule = fsh_schedule_pointwise},
};

const FshScheduler *fsh_scheduler(int index)
{
    return index < (int)G_N_ELEMENTS(schedulers) ? &schedulers[index] : NULL;
}

/* No scheduler takes a region whose rows do not fit on the chip, so it has to be cut: first the
 * column reductions are let go, and if there are none, each reduction ends a region. */
static void learn_to_cut(FshAutoPlan *plan, const FshRegion *region)
{
    bool has_columns = fsh_has_role(region, FSH_WALKED);
    FSH_EACH (op, region->ops)
        if (fsh_op_has(op, FSH_REDUCES) &&
            !!(fsh_lessons(plan, op) & FSH_COLUMN_STAGE) == has_columns)
            fsh_learn(plan, op, has_columns ? FSH_STAYS_APART : FSH_ENDS_REGION);
}

/* False if some region has none. */
static bool assign_schedulers(FshAutoPlan *plan)
{
    bool is_complete = true;
    FSH_EACH (region, plan->regions) {
        for (int i = 0; fsh_scheduler(i) && !region->scheduler; i++)
            if (schedulers[i].accepts(plan, region))
                region->scheduler = &schedulers[i];
        if (!region->scheduler)
            learn_to_cut(plan, region);
        is_complete &= region->scheduler != NULL;
    }
    return is_complete;
}

/* Each round that fails learns something about an op that it cannot learn twice, except for
 * the one round that repeats values. */
static void make_plan(FshAutoPlan *plan)
{
    bool is_done = false;
    while (!is_done && !plan->script->error) {
        fsh_partition(plan);
        fsh_survey(plan);
        is_done = !fsh_review_seams(plan) && !fsh_narrow_products(plan) &&
                  !fsh_split_products(plan) && !fsh_stage_columns(plan) &&
                  !fsh_bundle_regions(plan) && assign_schedulers(plan) && !fsh_repeat_values(plan);
    }
}

static void write_kernels(FshAutoPlan *plan)
{
    FshScript *script = plan->script;
    for (int index = 0; index < plan->kernels.count; index++) {
        FSH_EACH (region, plan->kernels.items[index].regions) {
            if (script->error)
                return;
            fsh_remark(script, "Kernel %d, up to %s. The %s scheduler: %s.", index + 1,
                       fsh_result(region->origin)->name, region->scheduler->name,
                       region->scheduler->summary);
            region->scheduler->schedule(plan, region);
            script->next_reason = NULL;
        }
    }
    fsh_write(script, (FshStep){.kind = FSH_STEP_INLINE_MOST});
}

bool fsh_auto_schedule(FshScript *script, const FshAutoOptions *options, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GHashTable) lessons = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seams = g_hash_table_new(NULL, NULL);
    FshAutoPlan plan = {.arena = arena,
                        .fusion = script->fusion,
                        .script = script,
                        .arch = options->arch,
                        .wanted = options->wanted,
                        .caution = options->caution,
                        .lessons = lessons,
                        .seams = seams};
    make_plan(&plan);
    if (!script->error) {
        fsh_order_kernels(&plan);
        fsh_write_copies(&plan);
    }
    write_kernels(&plan);
    if (!script->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&script->error));
    return false;
}
