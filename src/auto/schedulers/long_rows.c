/* A normalization goes over each row once for each reduction that must finish before the next, and
 * once more for the results. Two rewrites make that cheap for a long row:
 *
 * - `online` takes a softmax's maximum and sum in one pass;
 * - each pass computes again what it needs from the loads, so only the loads are kept, in their own
 *   dtype, and they can as well be read again.
 *
 * So softmax(X) of bf16 keeps 2 bytes an element over two passes, and not 4 over three. */
#include "auto/schedulers/long_rows.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/normalization.h"
#include "schedule/online.h"

/* Beyond these, the repeats would cost more than the memory that they save. */
enum { MOST_PASSES = 4, MOST_REPEATED_OPS = 256 };

static FshTensor *off_the_outputs(FshAutoPlan *plan, FshTensor *tensor)
{
    if (!tensor->is_output)
        return tensor;
    return fsh_write_cache(plan->script, FSH_STEP_CACHE_BEFORE, tensor,
                           FSH_COPY_LIST(plan->arena, tensor->uses), "inner");
}

FshOp *fsh_join_softmax(FshAutoPlan *plan, const FshOp *sum)
{
    FshTensor *peak = fsh_peak_of(fsh_result(sum));
    if (!peak || !off_the_outputs(plan, peak))
        return NULL;
    const FshTensor *total = off_the_outputs(plan, fsh_result(sum));
    fsh_because(plan->script, "one pass gives the maximum and the sum");
    return fsh_write_online(plan->script, total);
}

typedef struct {
    FshOpList readers[MOST_PASSES];
} Uses;

static void note_operands(FshAutoPlan *plan, GHashTable *uses, FshOp *op, int pass)
{
    FSH_EACH (operand, op->operands) {
        Uses *own = g_hash_table_lookup(uses, operand.tensor);
        if (own && !FSH_HAS(own->readers[pass], op))
            FSH_PUSH(plan->arena, own->readers[pass], op);
    }
}

static void repeat_in_each_pass(FshAutoPlan *plan, const FshFusionGroup *group)
{
    if (group->ops.count > MOST_REPEATED_OPS ||
        FSH_ANY(op, group->ops, plan->passes[op->id] >= MOST_PASSES))
        return;
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    FSH_EACH (op, group->ops) {
        FshAxisList root = fsh_result(op)->root;
        if (!fsh_op_has(op, FSH_REDUCES) && fsh_has_row(plan, root, fsh_iter_dims_of(plan, root)))
            g_hash_table_insert(uses, fsh_result(op), FSH_NEW(plan->arena, Uses));
    }
    for (int at = group->ops.count - 1; at >= 0; at--) {
        FshOp *op = group->ops.items[at];
        const Uses *own = g_hash_table_lookup(uses, fsh_result(op));
        note_operands(plan, uses, op, plan->passes[op->id]);
        for (int pass = plan->passes[op->id] + 1; own && pass < MOST_PASSES; pass++) {
            if (!own->readers[pass].count)
                continue;
            fsh_because(plan->script, "a long row of it is not kept from one pass to the next");
            const FshTensor *twin = fsh_write_cache(plan->script, FSH_STEP_RECOMPUTE,
                                                    fsh_result(op), own->readers[pass], "again");
            if (!twin)
                return;
            note_operands(plan, uses, twin->definition, pass);
        }
    }
}

bool fsh_shorten_passes(FshAutoPlan *plan)
{
    bool has_changed = false;
    FSH_EACH (group, plan->groups) {
        if (!group->is_persistent || group->has_long_rows || fsh_has_role(group, FSH_WALKED) ||
            plan->fallback > FSH_CUT_AT_RESHAPES || fsh_is_wanted(plan, "reduction"))
            continue;
        bool is_online = FSH_ANY(op, group->ops, op->kind == FSH_ONLINE);
        if (!is_online && fsh_fits_in_registers(plan, group))
            continue;
        if (FSH_SUM(int, op, group->ops, fsh_join_softmax(plan, op) != NULL)) {
            has_changed = true;
        } else if (fsh_reduces_innermost(group)) {
            repeat_in_each_pass(plan, group);
            FSH_EACH (op, group->ops)
                if (fsh_op_has(op, FSH_REDUCES))
                    fsh_constrain(plan, op, FSH_LONG_ROWS);
            has_changed = true;
        }
    }
    return has_changed;
}
