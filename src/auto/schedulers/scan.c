#include "auto/schedulers/scan.h"

#include "auto/schedulers/vector.h"

enum { LONGEST_SHORT_LINE = 16, LEAST_LINES = FSH_BLOCK_THREADS };

bool fsh_accepts_scan(G_GNUC_UNUSED FshAutoPlan *plan, const FshFusionGroup *group)
{
    return group->scanned;
}

/* Inlining stops at a grouped loop, so nothing reads an item before the threads are scanned. */
static void group_items(FshAutoPlan *plan, const FshFusionGroup *group, const FshAxis *items)
{
    FSH_EACH (op, group->ops) {
        if (!items || !fsh_scanned_axis(op) || plan->script->error)
            continue;
        const FshAxis *last = NULL;
        FSH_EACH (axis, fsh_result(op)->loop)
            last = axis->kind == FSH_AXIS_BROADCAST ? last : axis;
        fsh_because(plan->script, "a thread adds up its own elements, and the block scans those");
        fsh_write_parallelize(plan->script, last, FSH_GROUP);
    }
}

void fsh_schedule_scan(FshAutoPlan *plan, FshFusionGroup *group)
{
    FshScript *script = plan->script;
    FshIterDimList order =
        FSH_SELECT(plan->arena, dimension, group->dimensions, dimension != group->scanned);
    int outer = order.count;
    bool is_by_thread =
        group->scanned->size <= LONGEST_SHORT_LINE ||
        (group->scanned != FSH_LAST(group->dimensions) && fsh_space_size(order) >= LEAST_LINES);
    FSH_PUSH(plan->arena, order, group->scanned);
    FshVector vector =
        is_by_thread ? (FshVector){.width = 1} : fsh_choose_vector(plan, group, order, 1);
    FshReferenceList references = fsh_find_references(plan, group);
    if (!references.count)
        return;

    FshAxis *blocks = fsh_merge_dimensions(script, references.items, order, 0, outer);
    FshAxis *chunks = fsh_merge_dimensions(script, references.items, order, outer, order.count);
    FshAxis *items = fsh_write_vector_split(script, &chunks, vector);
    int64_t needed = fsh_round_up_to_power_of_two(fsh_ceil_div(group->scanned->size, vector.width));
    fsh_because(script, is_by_thread ? "each thread scans a line" : "a block scans a line");
    FshAxis *threads =
        is_by_thread
            ? fsh_write_split(script, &blocks, FSH_BLOCK_THREADS)
            : fsh_write_split(script, &chunks, CLAMP(needed, FSH_WARP_SIZE, FSH_BLOCK_THREADS));
    FshAxis *rounds = fsh_write_grid_limit(script, &blocks);
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},
                            {rounds, FSH_SERIAL},
                            {threads, FSH_TIDX},
                            {chunks, FSH_SERIAL},
                            {items, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
    fsh_spread_schedule(plan, group, references);
    group_items(plan, group, items);
    if (!is_by_thread)
        fsh_finish_transfers(plan, group, vector, false);
}
