/* `auto` plans in rounds. Each partitions the fusion afresh, and then goes down the table below. A
 * row that changes the fusion or its constraints yields true, and a new round begins. Planning ends
 * because each such row adds a constraint that no op can get twice, or runs only once. */
#include "auto/auto.h"

#include "auto/analysis/products.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/matmul_tiles.h"
#include "auto/segmentation/columns.h"
#include "auto/segmentation/copies.h"
#include "auto/segmentation/kernels.h"
#include "auto/segmentation/partition.h"
#include "auto/segmentation/repeats.h"
#include "auto/segmentation/reshape_boundaries.h"
#include "auto/segmentation/segments.h"

static bool (*const reviews[])(FshAutoPlan *plan) = {
    fsh_review_reshape_boundaries, /* first, since a boundary decides which rows stay on the chip */
    fsh_narrow_products,
    fsh_split_products,
    fsh_stage_columns,
    fsh_join_segments, /* before the schedulers, which ask about segments */
    fsh_assign_schedulers,
    fsh_repeat_values, /* last, since it weighs the cuts that are left */
};

static bool plan_round(FshAutoPlan *plan)
{
    fsh_partition(plan);
    fsh_survey(plan);
    for (size_t i = 0; i < G_N_ELEMENTS(reviews); i++)
        if (reviews[i](plan))
            return false;
    return true;
}

static void write_kernels(FshAutoPlan *plan)
{
    FshScript *script = plan->script;
    for (int index = 0; index < plan->kernels.count; index++) {
        FSH_EACH (group, plan->kernels.items[index].groups) {
            if (script->error)
                return;
            fsh_remark(script, "Kernel %d, up to %s. The %s scheduler: %s.", index + 1,
                       fsh_result(group->origin)->name, group->scheduler->name,
                       group->scheduler->summary);
            group->scheduler->schedule(plan, group);
            script->next_reason = NULL;
        }
    }
    fsh_write(script, (FshStep){.kind = FSH_STEP_INLINE_MOST});
}

bool fsh_auto_schedule(FshScript *script, const FshAutoOptions *options, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GHashTable) constraints = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) boundaries = g_hash_table_new(NULL, NULL);
    FshAutoPlan plan = {.arena = arena,
                        .fusion = script->fusion,
                        .script = script,
                        .arch = options->arch,
                        .wanted = options->wanted,
                        .fallback = options->fallback,
                        .constraints = constraints,
                        .boundaries = boundaries};
    for (bool is_planned = false; !is_planned && !script->error;)
        is_planned = plan_round(&plan);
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
