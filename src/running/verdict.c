/* Outputs that are close to the reference's are right, whatever lies between them and the inputs.
 * That settles most runs at no further cost. But the right outputs of a deep network in bf16 are
 * far from the reference's, because one value that rounds the other way moves every later layer,
 * and so are wrong ones. No bound from the inputs can tell the two apart.
 *
 * So outputs that are not close get a second run, on the same back end, with a probe on each tensor
 * that rounds. Each operation is then judged alone, from the operands that it really had. Nothing
 * compounds, and the first operation that is wrong is the culprit.
 *
 * The operands must be those of the kernels that ran. nvFuser's cannot be lowered again with
 * probes, so the simulator watches their reads instead. */
#include "running/verdict.h"

#include "cuda/job.h"
#include "lower/probes.h"
#include "reference/judge.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "sim/origin.h"

/* By tensor id. */
static const FshBuffer **output_buffers(const FshFinishedRun *run, const FshProgram *program)
{
    const FshBuffer **buffers = FSH_NEW_ARRAY(run->arena, const FshBuffer *,
                                              fsh_session_fusion(run->session)->tensors.count);
    FSH_EACH (buffer, program->buffers)
        if (buffer->is_whole)
            buffers[fsh_buffer_tensor(program, buffer)->id] = buffer;
    return buffers;
}

/* By tensor id, with room for the other tensors. */
static const FshArray **read_outputs(const FshFinishedRun *run, const FshProgram *program,
                                     const FshGlobalMemory *memory, GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(run->session);
    const FshBuffer **buffers = output_buffers(run, program);
    const FshArray **arrays = FSH_NEW_ARRAY(run->arena, const FshArray *, fusion->tensors.count);
    FSH_EACH (output, fusion->outputs) {
        arrays[output->id] =
            fsh_arena_adopt(run->arena, fsh_global_read(memory, buffers[output->id], error),
                            (GDestroyNotify)fsh_array_free);
        if (!arrays[output->id])
            return NULL;
    }
    return arrays;
}

static bool execute(const FshFinishedRun *run, const FshProgram *program, FshGlobalMemory *memory,
                    GError **error)
{
    if (run->gpu)
        return fsh_gpu_run(run->gpu, program, memory, error);
    /* The first run has been checked, and the probes of many threads write to one place. */
    FshSimOptions options = fsh_session_sim_options(run->session);
    options.checks = false;
    return fsh_sim_run(program, memory, &options, &(FshFault){0}, error);
}

/* The outputs and the values of `tensors` in a second run, by tensor id. */
static const FshArray **run_with_probes(const FshFinishedRun *run, FshTensorList tensors,
                                        GError **error)
{
    FshSession *session = run->session;
    g_autoptr(FshLowering) lowering =
        fsh_lowering_new(fsh_session_fusion(session), fsh_session_model(session),
                         &fsh_session_settings(session)->lowering, fsh_session_progress(session));
    FshProbeList probes = {0};
    if (!fsh_lower_with_probes(lowering, tensors, &probes, error))
        return NULL;
    const FshProgram *program = fsh_lowering_program(lowering);
    FshGlobalMemory *memory =
        fsh_arena_adopt(run->arena, fsh_session_memory(session, program, error),
                        (GDestroyNotify)fsh_global_memory_free);
    if (!memory)
        return NULL;
    /* The GPU's buffers start with the same bytes. */
    FSH_EACH (probe, probes)
        if (probe.first == 0)
            memset(fsh_global_bytes(memory, probe.buffer), FSH_UNSEEN_BYTE,
                   (size_t)fsh_buffer_bytes(probe.buffer));
    const FshArray **arrays =
        execute(run, program, memory, error) ? read_outputs(run, program, memory, error) : NULL;
    for (int i = 0; arrays && i < probes.count; i++) {
        const FshProbe *probe = &probes.items[i];
        FshArray *array = FSH_NEW(run->arena, FshArray);
        *array = (FshArray){.dtype = probe->tensor->dtype,
                            .rank = probe->rank,
                            .count = fsh_shape_count(probe->rank, probe->shape),
                            .data = (char *)fsh_global_bytes(memory, probe->buffer) +
                                    probe->first * fsh_dtype_bytes(probe->tensor->dtype)};
        memcpy(array->shape, probe->shape, sizeof array->shape);
        arrays[probe->tensor->id] = array;
    }
    return arrays;
}

static FshArray *unseen_array(FshArena *arena, const FshTensor *tensor, GError **error)
{
    int64_t shape[FSH_MAX_RANK];
    FshAxisList axes = fsh_visible_axes(arena, tensor);
    for (int i = 0; i < axes.count; i++)
        shape[i] = fsh_size(axes.items[i]->extent);
    FshArray *array = fsh_array_new(tensor->dtype, axes.count, shape, error);
    if (array)
        memset(array->data, FSH_UNSEEN_BYTE,
               (size_t)(array->count * fsh_dtype_bytes(array->dtype)));
    return fsh_arena_adopt(arena, array, (GDestroyNotify)fsh_array_free);
}

/* The same, from the program as it is. */
static const FshArray **run_watched(const FshFinishedRun *run, FshTensorList tensors,
                                    GError **error)
{
    FshSession *session = run->session;
    FshArray **seen =
        FSH_NEW_ARRAY(run->arena, FshArray *, fsh_session_fusion(session)->tensors.count);
    if (!FSH_ALL(tensor, tensors, seen[tensor->id] = unseen_array(run->arena, tensor, error)))
        return NULL;
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, run->program, error);
    const FshArray **arrays =
        memory &&
                fsh_record_values(run->program, memory, fsh_session_progress(session), seen, error)
            ? read_outputs(run, run->program, memory, error)
            : NULL;
    FSH_EACH (tensor, tensors)
        if (arrays)
            arrays[tensor->id] = seen[tensor->id];
    return arrays;
}

/* A compiler may round differently around the probes, so the two runs need only be close. */
static FshComparison difference_of_runs(const FshFinishedRun *run, const FshReference *anchored,
                                        const FshArray *const *first)
{
    FshComparisonList comparisons = FSH_COLLECT(
        FshComparisonList, run->arena, output, fsh_session_fusion(run->session)->outputs,
        fsh_reference_compare_loosely(anchored, output, first[output->id]));
    return fsh_worst_comparison(comparisons);
}

bool fsh_judge_by_operation(const FshFinishedRun *run, FshVerdict *verdict,
                            const FshArray *const **observed, GError **error)
{
    const FshArray *const *outputs = read_outputs(run, run->program, run->memory, error);
    if (!outputs)
        return false;
    FshReferenceJob job = fsh_input_set_job(fsh_session_inputs(run->session, NULL));
    FshTensorList tensors =
        run->is_opaque ? (FshTensorList){0} : fsh_tensors_to_observe(run->arena, job.fusion);
    job.observed = *observed = !tensors.count ? outputs
                               : fsh_is_nvfusers(run->program)
                                   ? run_watched(run, tensors, error)
                                   : run_with_probes(run, tensors, error);
    g_autoptr(FshReference) anchored =
        job.observed ? fsh_reference_new(&job, job.fusion->outputs, error) : NULL;
    if (!anchored)
        return false;
    verdict->is_by_operation = true;
    verdict->culprit = fsh_worst_comparison(fsh_reference_judgements(anchored));
    if (verdict->culprit.worst > FSH_ADMITTED) {
        verdict->outcome = verdict->culprit.worst == FSH_WRONG ? FSH_MISMATCH : FSH_BOUNDS_TOO_WIDE;
        return true;
    }
    verdict->culprit = difference_of_runs(run, anchored, outputs);
    if (verdict->culprit.worst != FSH_CLOSE)
        verdict->outcome = FSH_NOT_REPEATED;
    return true;
}

static bool compare_outputs(const FshFinishedRun *run, FshComparisonList *comparisons,
                            GError **error)
{
    const FshReference *reference = fsh_session_reference(run->session, error);
    if (!reference)
        return false;
    const FshBuffer **buffers = output_buffers(run, run->program);
    FSH_EACH (output, fsh_session_fusion(run->session)->outputs) {
        g_autoptr(FshArray) got = fsh_global_read(run->memory, buffers[output->id], error);
        if (!got)
            return false;
        FSH_PUSH(run->arena, *comparisons, fsh_reference_compare(reference, output, got));
    }
    return true;
}

bool fsh_reach_verdict(const FshFinishedRun *run, FshVerdict *verdict,
                       const FshArray *const **observed, GError **error)
{
    *verdict = (FshVerdict){.outcome = FSH_MATCHES};
    if (!compare_outputs(run, &verdict->outputs, error))
        return false;
    verdict->culprit = fsh_worst_comparison(verdict->outputs);
    g_autoptr(GError) obstacle = NULL;
    if (verdict->culprit.worst != FSH_CLOSE &&
        !fsh_judge_by_operation(run, verdict, observed, &obstacle)) {
        g_assert(obstacle);
        verdict->outcome = FSH_NOT_OBSERVED;
        verdict->obstacle = fsh_arena_strdup(run->arena, obstacle->message);
    }
    const FshInputSet *inputs = fsh_session_inputs(run->session, NULL);
    FSH_EACH (output, verdict->outputs) {
        if (verdict->outcome == FSH_MATCHES && fsh_is_mostly_not_finite(inputs, output.tensor)) {
            verdict->outcome = FSH_NOT_FINITE;
            verdict->culprit = output;
        }
    }
    return fsh_keep_going(fsh_session_progress(run->session), error);
}
