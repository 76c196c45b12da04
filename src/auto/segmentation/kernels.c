#include "auto/segmentation/kernels.h"

#include "auto/analysis/groups.h"
#include "auto/segmentation/segments.h"

enum { MOST_KERNEL_BYTES = 48 << 10 };

static int64_t block_bytes(const FshSegment *segment)
{
    FshIterDimList rows = {segment->groups.items[0]->rows.items, segment->row_rank, 0};
    return segment->shared_bytes / fsh_space_size(rows) * fsh_rows_per_block(segment);
}

static bool launch_alike(FshAutoPlan *plan, const FshFusionGroup *a, const FshFusionGroup *b)
{
    if (plan->fallback == FSH_NO_VECTORS || a->scheduler->launch == FSH_LAUNCHES_ALONE ||
        a->scheduler->launch != b->scheduler->launch)
        return false;
    if (a->scheduler->launch == FSH_LAUNCHES_FLAT)
        return true;
    bool is_alike = fsh_reduces_innermost(a) == fsh_reduces_innermost(b);
    for (FshRole role = FSH_KEPT; role <= FSH_WALKED; role++)
        is_alike &= fsh_space_size(fsh_with_role(plan, a->dimensions, role)) ==
                    fsh_space_size(fsh_with_role(plan, b->dimensions, role));
    return is_alike;
}

/* The kernels from `first` on are at the segment's level. */
static void add_segment(FshAutoPlan *plan, FshSegment *segment, int first)
{
    int64_t bytes = block_bytes(segment);
    for (segment->kernel = MAX(first, plan->kernels.count - FSH_MOST_GROUPS);
         segment->kernel < plan->kernels.count; segment->kernel++) {
        const FshAutoKernel *kernel = &plan->kernels.items[segment->kernel];
        if (kernel->groups.count < FSH_MOST_GROUPS &&
            kernel->shared_bytes + bytes <= MOST_KERNEL_BYTES &&
            launch_alike(plan, kernel->groups.items[0], segment->groups.items[0]))
            break;
    }
    if (segment->kernel == plan->kernels.count)
        FSH_PUSH(plan->arena, plan->kernels, (FshAutoKernel){0});
    FshAutoKernel *kernel = &plan->kernels.items[segment->kernel];
    kernel->shared_bytes += bytes;
    for (int i = segment->groups.count - 1; i >= 0; i--)
        FSH_PUSH(plan->arena, kernel->groups, segment->groups.items[i]);
    FSH_EACH (successor, segment->groups.items[0]->successors) {
        if (!successor->finishes || FSH_HAS(kernel->groups, successor))
            continue;
        successor->segment->kernel = segment->kernel;
        FSH_PUSH(plan->arena, kernel->groups, successor);
    }
}

/* The blocks that walk strips of rows are few enough to be on the GPU at once. So they can wait for
 * each other and then share out the second stage, which saves it a launch. */
static void find_finishers(FshAutoPlan *plan)
{
    FSH_EACH (group, plan->groups) {
        FSH_EACH (load, group->transfers) {
            const FshOp *source = load->is_store ? NULL : load->tensor->definition;
            if (!source)
                continue;
            const FshFusionGroup *first = fsh_fusion_group_of(plan, source);
            bool fits = fsh_constraints(plan, source) & FSH_COLUMN_STAGE &&
                        fsh_has_role(first, FSH_REDUCED) && !group->is_persistent &&
                        fsh_has_role(group, FSH_REDUCED) && !fsh_reduces_innermost(group) &&
                        plan->fallback == FSH_NO_FALLBACK &&
                        (!group->finishes || group->finishes == first);
            group->finishes = fits ? first : NULL;
            if (!fits)
                break;
        }
    }
}

void fsh_order_kernels(FshAutoPlan *plan)
{
    find_finishers(plan);
    FshFusionGroupList *levels =
        FSH_NEW_ARRAY(plan->arena, FshFusionGroupList, plan->groups.count + 1);
    FSH_EACH (group, plan->groups) {
        if (!fsh_is_head(group))
            continue;
        FshSegment *segment = group->segment;

        FSH_EACH (successor, group->successors)
            segment->level = MAX(segment->level, successor->segment->level + !successor->finishes);
        if (!group->finishes)
            FSH_PUSH(plan->arena, levels[segment->level], group);
    }
    plan->kernels.count = 0;
    for (int level = plan->groups.count; level >= 0; level--) {
        int first = plan->kernels.count;
        for (int i = levels[level].count - 1; i >= 0; i--)
            add_segment(plan, levels[level].items[i]->segment, first);
    }
}
