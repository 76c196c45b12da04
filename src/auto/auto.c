/* `auto` plans in rounds. Each partitions the fusion afresh, and then goes down the table below. A
 * row that changes the fusion or its constraints yields true, and a new round begins. Planning ends
 * because each such row adds a constraint that no op can get twice, or runs only once. */
#include "auto/auto.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/products.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/attention.h"
#include "auto/schedulers/long_rows.h"
#include "auto/schedulers/matmul_tiles.h"
#include "auto/schedulers/recipe.h"
#include "auto/schedulers/rotation.h"
#include "auto/segmentation/columns.h"
#include "auto/segmentation/copies.h"
#include "auto/segmentation/kernels.h"
#include "auto/segmentation/partition.h"
#include "auto/segmentation/repeats.h"
#include "auto/segmentation/reshape_boundaries.h"
#include "auto/segmentation/segments.h"
#include "auto/segmentation/views.h"

static bool (*const reviews[])(FshAutoPlan *plan) = {
    fsh_review_reshape_boundaries, /* first, since a boundary decides which rows stay on the chip */
    fsh_split_attentions,          /* before the reviews that would rework its parts */
    fsh_narrow_products,
    fsh_split_products,
    fsh_align_operands,
    fsh_shorten_passes,
    fsh_stage_columns,
    fsh_join_segments, /* before the schedulers, which ask about segments */
    fsh_join_attentions,
    fsh_assign_schedulers,
    fsh_review_rotations,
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

/* For each group, the tensor at which to halve it, if it has several ops. A tensor that its own
 * group reads can be cut after itself. */
static const char **note_cuts(FshAutoPlan *plan)
{
    FshScript *script = plan->script;
    const char **middles = FSH_NEW_ARRAY(plan->arena, const char *, plan->groups.count);
    for (int i = 0; i < plan->groups.count; i++) {
        FshFusionGroup *group = plan->groups.items[i];
        FshTextList inner = {0};
        FSH_EACH (op, group->ops) {
            const FshTensor *tensor = fsh_result(op);
            if (!fsh_is_read_in(plan, tensor, group))
                continue;
            char *name = fsh_arena_strdup(script->arena, tensor->name);
            g_hash_table_insert(script->cuts_for, name, name);
            FSH_PUSH(plan->arena, inner, name);
        }
        middles[i] = inner.count ? inner.items[inner.count / 2] : NULL;
    }
    return middles;
}

static void note_middles(FshAutoPlan *plan, const char **middles)
{
    FshScript *script = plan->script;
    for (int i = 0; i < plan->groups.count; i++) {
        FshTensorList tensors = fsh_group_tensors(plan, plan->groups.items[i]);
        FSH_EACH (tensor, tensors)
            if (tensor && !g_hash_table_contains(script->cuts_for, tensor->name))
                g_hash_table_insert(script->cuts_for, fsh_arena_strdup(script->arena, tensor->name),
                                    (void *)middles[i]);
    }
}

const char *fsh_cut_at_offender(const FshScript *script)
{
    const FshTensor *tensor =
        script->offender ? fsh_fusion_find(script->fusion, script->offender).tensor : NULL;
    /* What a scheduler made last, such as a tile, is a copy or a stage of some tensor. */
    while (tensor && !g_hash_table_contains(script->cuts_for, tensor->name))
        tensor = tensor->uses.count ? fsh_result(tensor->uses.items[0]) : NULL;
    return tensor ? g_hash_table_lookup(script->cuts_for, tensor->name) : NULL;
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
            if (script->error && !script->offender)
                script->offender = fsh_result(group->origin)->name;
        }
    }
    fsh_write(script, (FshStep){.kind = FSH_STEP_INLINE_MOST});
    FSH_EACH (line, plan->after_inlining) {
        script->next_reason = line.reason;
        fsh_write(script, *line.step);
    }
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
                        .forced = options->cuts,
                        .constraints = constraints,
                        .boundaries = boundaries};
    script->cuts_for = fsh_arena_table(script->arena, g_str_hash, g_str_equal);
    fsh_fold_views(&plan);
    for (bool is_planned = false; !is_planned && !script->error;)
        is_planned = plan_round(&plan);
    if (!script->error) {
        fsh_order_kernels(&plan);
        const char **middles = note_cuts(&plan);
        fsh_write_copies(&plan);
        write_kernels(&plan);
        note_middles(&plan, middles);
    }
    if (!script->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&script->error));
    return false;
}
