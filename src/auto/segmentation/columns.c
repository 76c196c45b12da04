/* A column reduction gets a first stage, in which each strip of rows gives a partial result. That
 * lets it share a kernel, and so its loads, with a reduction along the rows. It also fills the GPU
 * where the columns are few and no last block could finish alone; a second kernel then does. */
#include "auto/segmentation/columns.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"

enum {
    LEAST_ROWS_ALONE = 1024,
    /* With this many rows to each partial result, those add about 4% to the traffic. */
    ROWS_PER_STRIP = 100,
    LEAST_ROWS_PER_STRIP = 8,
    BLOCKS_PER_SM = 4,
    SEGMENT_BYTES = 128, /* the least that neighbouring threads should read together */
};

static int64_t size_with_role(FshAutoPlan *plan, const FshFusionGroup *group, FshRole role)
{
    return fsh_space_size(fsh_with_role(plan, group->dimensions, role));
}

static bool is_column_reduction(const FshAutoPlan *plan, const FshFusionGroup *group)
{
    if (!fsh_has_role(group, FSH_REDUCED) || fsh_has_role(group, FSH_WALKED) ||
        group->is_persistent || group->product || fsh_reduces_innermost(group))
        return false;
    return !FSH_ANY(op, group->ops, fsh_constraints(plan, op) & FSH_SETTLED);
}

/* For each tensor id, a group that reduces along rows and moves the whole tensor. */
static const FshFusionGroup **find_row_groups(FshAutoPlan *plan)
{
    const FshFusionGroup **found =
        FSH_NEW_ARRAY(plan->arena, const FshFusionGroup *, plan->fusion->tensors.count);
    FSH_EACH (group, plan->groups)
        if (fsh_has_role(group, FSH_REDUCED) && !group->product && fsh_reduces_innermost(group))
            FSH_EACH (transfer, group->transfers)
                if (fsh_is_full(plan, group, transfer))
                    found[transfer->tensor->id] = group;
    return found;
}

static int64_t choose_strips(FshAutoPlan *plan, const FshFusionGroup *group,
                             const FshFusionGroup **row_groups)
{
    int64_t rows = size_with_role(plan, group, FSH_REDUCED);
    int64_t columns = size_with_role(plan, group, FSH_KEPT);
    int sms = plan->arch->sm_count;
    int element_bytes = 0;
    FSH_EACH (transfer, group->transfers) {
        if (!fsh_is_full(plan, group, transfer))
            continue;
        element_bytes = MAX(element_bytes, fsh_dtype_bytes(transfer->tensor->dtype));
        const FshFusionGroup *partner = row_groups[transfer->tensor->id];
        if (partner && size_with_role(plan, partner, FSH_REDUCED) == columns &&
            rows >= 2 * (int64_t)LEAST_ROWS_PER_STRIP) {
            int64_t strips = MIN(sms, rows / LEAST_ROWS_PER_STRIP);
            fsh_because(plan->script,
                        "%" PRId64 " strips of rows, so that one pass over %s serves the row and "
                        "the column reductions",
                        strips, transfer->tensor->name);
            return strips;
        }
    }
    int64_t segments = fsh_ceil_div(columns, SEGMENT_BYTES / MAX(element_bytes, 2));
    if (rows < LEAST_ROWS_ALONE || segments >= sms || !fsh_reductions_meet(group))
        return 1;
    int64_t blocks = fsh_ceil_div(segments, FSH_WARP_SIZE * FSH_VECTOR_BYTES / SEGMENT_BYTES);
    int64_t strips = MIN(fsh_ceil_div((int64_t)BLOCKS_PER_SM * sms, blocks), rows / ROWS_PER_STRIP);
    fsh_because(plan->script,
                "%" PRId64 " columns alone cannot keep %d SMs busy, so the rows go in %" PRId64
                " strips",
                columns, sms, strips);
    return strips;
}

static void stage_reduction(FshAutoPlan *plan, FshOp *op, int64_t strips)
{
    FshScript *script = plan->script;
    const char *reason = g_steal_pointer(&script->next_reason);
    const FshTensor *result = fsh_result(op);
    FshAxisList reduced =
        FSH_SELECT(plan->arena, axis, result->loop, axis->kind == FSH_AXIS_REDUCTION);
    FshAxis *rows = fsh_write_merge(script, reduced);
    script->next_reason = reason;
    fsh_write_outer_split(script, &rows, strips);
    if (!rows)
        return;
    fsh_write_rfactor(script, op, (FshAxisList){&rows, 1, 1});
    fsh_constrain(plan, op, FSH_COLUMN_STAGE);
    fsh_constrain(plan, result->definition, FSH_SETTLED);
}

bool fsh_stage_columns(FshAutoPlan *plan)
{
    if (plan->fallback > FSH_CUT_AT_RESHAPES)
        return false;
    const FshFusionGroup **row_groups = find_row_groups(plan);
    bool has_staged = false;
    FSH_EACH (group, plan->groups) {
        int64_t strips =
            is_column_reduction(plan, group) ? choose_strips(plan, group, row_groups) : 1;
        FSH_EACH (op, group->ops)
            if (strips > 1 && fsh_op_has(op, FSH_REDUCES))
                stage_reduction(plan, op, strips);
        has_staged |= strips > 1;
    }
    return has_staged;
}
