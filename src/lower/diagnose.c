/* Collects a pass's diagnoses, and chooses the mends that several passes share.
 *
 * Mending ends because no mend undoes another. Inlining only shrinks, and with nothing inlined
 * every fusion has a loop nest. At given positions, memory only widens, vectors only narrow, and
 * parallel types, swizzles, prefetching, tensor cores and resized loops only go.
 *
 * A parallel type spreads through the loops that inlining shares, so inlining less could turn a
 * block's loop into a serial one. With Y[0] on BIDx and T inlined into it, the mend is therefore
 * `uninline T 0` and `parallelize T 0 BIDx`. */
#include "lower/diagnose.h"

#include "idmodel/parallel_types.h"
#include "schedule/inlining.h"
#include "schedule/state.h"

void fsh_add_diagnosis(FshLowering *lowering, FshDiagnosis diagnosis)
{
    FSH_PUSH(lowering->arena, lowering->diagnoses, diagnosis);
}

FshDiagnosisList fsh_lowering_diagnoses(const FshLowering *lowering)
{
    return lowering->diagnoses;
}

bool fsh_settle_diagnoses(FshLowering *lowering)
{
    FshDiagnosisList kept = {0};
    FSH_EACH (diagnosis, lowering->diagnoses)
        if (diagnosis.mends.count > 0 || (lowering->mend_count == 0 && kept.count == 0))
            FSH_PUSH(lowering->arena, kept, diagnosis);
    lowering->diagnoses = kept;
    return kept.count > 0;
}

void fsh_add_mend(FshLowering *lowering, FshStep mend)
{
    FshDiagnosis *diagnosis = &FSH_LAST(lowering->diagnoses);
    FSH_PUSH(lowering->arena, diagnosis->mends, *fsh_step_copy(lowering->arena, &mend));
    lowering->mend_count++;
}

/* -1 unless it is a loop of a tensor. */
static int loop_position(const FshAxis *axis)
{
    return axis->tensor ? fsh_axis_position(axis->tensor->loop, axis) : -1;
}

static FshAxisList loop_members(FshLowering *lowering, const FshAxis *axis)
{
    const FshValGraph *loops = fsh_id_model_graph(lowering->model, FSH_MODE_LOOP);
    return fsh_group_members(lowering->arena, loops, fsh_group_of(loops, axis));
}

const FshAxis *fsh_binding_axis(FshLowering *lowering, const FshAxis *axis)
{
    const FshValGraph *loops = fsh_id_model_graph(lowering->model, FSH_MODE_LOOP);
    void *group = GINT_TO_POINTER(fsh_group_of(loops, axis));
    const FshAxis *first = g_hash_table_lookup(lowering->binding_axes, group);
    if (first)
        return first;
    FshAxisList members = loop_members(lowering, axis);
    FSH_EACH (member, members)
        if (member->parallel != FSH_SERIAL &&
            (!first ||
             fsh_is_later_step(lowering->fusion, first->parallelized_by, member->parallelized_by)))
            first = member;
    g_hash_table_insert(lowering->binding_axes, group, (void *)first);
    return first ? first : axis;
}

void fsh_mend_by_type(FshLowering *lowering, const FshAxis *axis, FshParallelType type)
{
    if (axis->parallel == type || !g_hash_table_add(lowering->mended_axes, (void *)axis))
        return;
    /* No step can name an axis that has been merged since it got its type. */
    if (loop_position(axis) < 0)
        fsh_mend_by_unsharing(lowering, axis);
    else
        fsh_add_mend(lowering, (FshStep){FSH_STEP_PARALLELIZE, axis->tensor->name,
                                         FSH_NUMBERS(loop_position(axis)), .choice = type});
}

void fsh_mend_by_serial_loop(FshLowering *lowering, const FshAxis *axis)
{
    FshAxisList members = loop_members(lowering, axis);
    FSH_EACH (member, members)
        fsh_mend_by_type(lowering, member, FSH_SERIAL);
}

static void keep_type(FshLowering *lowering, const FshAxis *axis)
{
    FshParallelType type = fsh_spread_parallel_type(lowering->model, axis);
    if (fsh_is_hardware_type(type) && axis->parallel == FSH_SERIAL &&
        g_hash_table_add(lowering->mended_axes, (void *)axis))
        fsh_add_mend(lowering, (FshStep){FSH_STEP_PARALLELIZE, axis->tensor->name,
                                         FSH_NUMBERS(loop_position(axis)), .choice = type});
}

static void keep_types_on_both_sides(FshLowering *lowering, const FshAxis *axis)
{
    const FshValGraph *loops = fsh_id_model_graph(lowering->model, FSH_MODE_LOOP);
    keep_type(lowering, axis);
    FSH_EACH (consumer, fsh_dataflow(lowering->fusion)->consumers[axis->tensor->id])
        FSH_EACH (partner, consumer->loop)
            if (fsh_mapped(loops, axis, partner))
                keep_type(lowering, partner);
}

static void lower_position(FshLowering *lowering, const FshTensor *tensor, int position)
{
    void *mended;
    int present = g_hash_table_lookup_extended(lowering->mended_positions, tensor, NULL, &mended)
                      ? GPOINTER_TO_INT(mended)
                      : fsh_shared_position(tensor);
    if (position >= present)
        return;
    position = fsh_position_before_broadcasts(tensor, position);
    g_hash_table_insert(lowering->mended_positions, (void *)tensor, GINT_TO_POINTER(position));
    fsh_add_mend(lowering,
                 (FshStep){FSH_STEP_UNINLINE, tensor->name, .numbers = FSH_NUMBERS(position)});

    FshDiagnosis *diagnosis = &FSH_LAST(lowering->diagnoses);
    if (fsh_is_later_step(lowering->fusion, tensor->inlined_by, diagnosis->origin))
        diagnosis->origin = tensor->inlined_by;
    /* Before that, the types themselves are in doubt. */
    if (lowering->passes_run >= fsh_passes_through("validate"))
        for (int i = position; i < present; i++)
            keep_types_on_both_sides(lowering, tensor->loop.items[i]);
}

/* The position of a tensor that nothing reads moves nothing, so it stays. */
static void uninline(FshLowering *lowering, const FshTensor *tensor, int position)
{
    if (fsh_dataflow(lowering->fusion)->consumers[tensor->id].count > 0)
        lower_position(lowering, tensor, position);
}

void fsh_mend_by_freeing_loops(FshLowering *lowering, const FshTensor *tensor)
{
    const FshOrigin *origin = FSH_LAST(lowering->diagnoses).origin;
    FSH_EACH (operand, tensor->definition->operands)
        if (operand.tensor)
            lower_position(lowering, operand.tensor, 0);
    lower_position(lowering, tensor, 0);
    if (tensor->swizzle[0])
        fsh_add_mend(lowering, (FshStep){FSH_STEP_SWIZZLE, .tensor = tensor->name,
                                         .choice = FSH_SWITCHED_OFF});
    FSH_LAST(lowering->diagnoses).origin = origin; /* the inlining is not to blame */
}

void fsh_mend_by_logical_loops(FshLowering *lowering, const FshTensor *tensor)
{
    FSH_EACH (diagnosis, lowering->diagnoses)
        if (diagnosis.tensor == tensor && diagnosis.mends.count > 0 &&
            FSH_LAST(diagnosis.mends).kind == FSH_STEP_SET_LOOP)
            return;
    fsh_mend_by_freeing_loops(lowering, tensor);
    fsh_add_mend(lowering,
                 (FshStep){FSH_STEP_SET_LOOP, .tensor = tensor->name, .choice = FSH_AS_LOGICAL});
}

void fsh_mend_by_unsharing(FshLowering *lowering, const FshAxis *axis)
{
    FshAxisList members = loop_members(lowering, axis);
    FSH_EACH (member, members)
        if (loop_position(member) >= 0)
            uninline(lowering, member->tensor, loop_position(member));
}

void fsh_mend_by_uninlining(FshLowering *lowering, const FshTensor *tensor, int position)
{
    uninline(lowering, tensor, position);
    /* Otherwise the tensor is in that loop only because others are inlined into it. */
    if (lowering->mend_count == 0)
        fsh_mend_by_unsharing(lowering, tensor->loop.items[position]);
}

void fsh_mend_as_last_resort(FshLowering *lowering)
{
    if (lowering->mend_count > 0)
        return;
    int deepest = 1;
    FSH_EACH (plan, lowering->kernel->plans)
        if (fsh_dataflow(lowering->fusion)->consumers[plan->tensor->id].count > 0)
            deepest = MAX(deepest, fsh_shared_position(plan->tensor));
    FSH_EACH (plan, lowering->kernel->plans)
        uninline(lowering, plan->tensor, deepest - 1);
}
