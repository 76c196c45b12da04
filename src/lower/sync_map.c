/* The pass that finds which values cross threads or blocks, checks that each is kept where its
 * readers can see it, and says who writes it. */
#include "idmodel/parallel_types.h"
#include "lower/diagnose.h"
#include "lower/passes.h"
#include "lower/reductions.h"
#include "lower/scans.h"
#include "schedule/state.h"

/* A global tensor up to this size in each thread is cheaper to keep than to wait for. */
enum { MOST_ELEMENTS_IN_A_PRIVATE_COPY = 256 };

static FshMemory memory_shared_along(FshTypeSet types)
{
    if (types & FSH_BLOCK_TYPES)
        return FSH_GLOBAL;
    return types ? FSH_SHARED : FSH_LOCAL;
}

static const FshAxis *axis_bound_to(const FshLowering *lowering, const FshTensor *tensor,
                                    FshParallelType type)
{
    return FSH_FIND(axis, tensor->loop,
                    axis->kind != FSH_AXIS_BROADCAST &&
                        fsh_spread_parallel_type(lowering->model, axis) == type);
}

/* By nvFuser's rule: the consumer has no axis of that type whose promotion maps to the producer's.
 */
static bool schedule_moves_value(const FshIdModel *model, const FshAxis *written,
                                 const FshAxis *wanted)
{
    return !wanted || !fsh_mapped(fsh_kernel_graph(model, FSH_MODE_ALMOST_EXACT),
                                  fsh_promotion(model, written), fsh_promotion(model, wanted));
}

static void diagnose_move(FshLowering *lowering, const FshRead *read, FshParallelType type)
{
    const FshTensor *producer = read->producer->tensor;
    const FshAxis *written = axis_bound_to(lowering, producer, type);
    const FshAxis *wanted = axis_bound_to(lowering, read->consumer->tensor, type);
    const FshOrigin *origin = fsh_binding_axis(lowering, written)->parallelized_by;
    const FshOrigin *other = wanted ? fsh_binding_axis(lowering, wanted)->parallelized_by : NULL;
    FshCauseKind kind = schedule_moves_value(lowering->model, written, wanted)
                            ? FSH_CAUSE_CROSS_THREAD
                            : FSH_CAUSE_UNPROVEN_THREAD;
    fsh_add_diagnosis(
        lowering,
        (FshDiagnosis){
            kind, producer, read->consumer->tensor, .axes = {written, wanted}, .type = type,
            .origin = fsh_is_later_step(lowering->fusion, other, origin) ? other : origin});
    fsh_add_mend(lowering, (FshStep){FSH_STEP_MEMORY, producer->name,
                                     .choice = memory_shared_along(FSH_TYPE_BIT(type))});
}

/* Blocks come before threads, so the first type that the memory does not serve needs the widest. */
static void check_memory(FshLowering *lowering, const FshTensorPlan *plan)
{
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        FSH_EACH (read, plan->readers) {
            if (memory_shared_along(read->moved & FSH_TYPE_BIT(type)) > plan->tensor->memory) {
                diagnose_move(lowering, read, type);
                return;
            }
        }
    }
}

static bool is_small_in_each_thread(const FshTensorPlan *plan)
{
    int64_t elements = 1;
    for (int i = plan->tensor->compute_at; i < plan->tensor->loop.count; i++) {
        const FshLoop *loop = plan->loops[i];
        if (!fsh_loop_iterates(loop) || plan->tensor->loop.items[i]->kind != FSH_AXIS_ITERATION)
            continue;
        if (!loop->extent->is_constant || fsh_size(loop->extent) > MOST_ELEMENTS_IN_A_PRIVATE_COPY)
            return false;
        elements *= fsh_size(loop->extent);
        if (elements > MOST_ELEMENTS_IN_A_PRIVATE_COPY)
            return false;
    }
    return true;
}

static void choose_working_copy(FshTensorPlan *plan)
{
    plan->working_memory = plan->tensor->memory;
    plan->has_working_copy = plan->tensor->memory != FSH_GLOBAL;
    if (plan->has_working_copy || plan->readers.count == 0)
        return;
    FshTypeSet moved = 0;
    FSH_EACH (read, plan->readers)
        moved |= read->moved;
    plan->has_working_copy =
        plan->traversal.first_copies.count > 0 ||
        (!moved && fsh_idle_types(plan, FSH_GLOBAL) && is_small_in_each_thread(plan));
    if (plan->has_working_copy)
        plan->working_memory = memory_shared_along(moved);
}

/* The types along which only index 0 runs the op at all. */
static FshTypeSet skipped_types(const FshTensorPlan *plan)
{
    return plan->reduction || plan->scan ? 0 : fsh_idle_types(plan, plan->working_memory);
}

bool fsh_plan_exchanges(FshLowering *lowering, GError **error G_GNUC_UNUSED)
{
    fsh_for_each_kernel(lowering, fsh_plan_reductions);
    fsh_for_each_kernel(lowering, fsh_plan_scans);
    if (lowering->diagnoses.count > 0)
        return true;
    FSH_EACH (kernel, lowering->kernels) {
        FSH_EACH (plan, kernel->plans) {
            check_memory(lowering, plan);
            choose_working_copy(plan);
        }
        FSH_EACH (plan, kernel->plans) {
            FshTypeSet idle = fsh_idle_types(plan, plan->working_memory);
            FSH_EACH (read, plan->readers)
                read->crossed = read->moved | (idle & ~skipped_types(read->consumer));
        }
    }
    return true;
}
