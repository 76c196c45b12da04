/* One run: lower, check the launch, fill memory, execute, compare. */
#include "running/run.h"

#include "cuda/job.h"
#include "running/assumptions.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "running/simulate.h"
#include "running/verdict.h"
#include "session/gpu.h"
#include "session/link_gpu.h"
#include "session/nvfuser_kernels.h"
#include "sim/recall.h"
#include "view/run.h"

static const FshSlot last_run_slot = {FSH_UNTIL_CHANGE, (GDestroyNotify)fsh_global_memory_free};

const char *const fsh_back_end_names[] = {[FSH_ON_SIMULATOR] = "sim", [FSH_ON_GPU] = "cuda", NULL};

/* Set if the last run's memory has only the inputs and outputs. */
static const FshSlot opaque_run_slot = {FSH_UNTIL_CHANGE, NULL};

static bool launch_in_nvfuser(FshFinishedRun *run, FshGlobalMemory *memory, const char **device,
                              GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(run->session);
    FshArray **outputs = FSH_NEW_ARRAY(run->arena, FshArray *, fusion->tensors.count);
    FshReferenceJob job = fsh_input_set_job(fsh_session_inputs(run->session, NULL));
    bool has_run = fsh_run_in_nvfuser(run->session, job.inputs, outputs, device, run->arena, error);
    FSH_EACH (output, fusion->outputs) {
        g_autoptr(FshArray) array = g_steal_pointer(&outputs[output->id]);
        if (has_run && array)
            fsh_global_write(memory, fsh_whole_buffer(run->program, output), array);
    }
    return has_run;
}

static bool execute(FshFinishedRun *run, const char **device, FshReply *reply, GError **error)
{
    FshSession *session = run->session;
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, run->program, error);
    if (!memory)
        return false;
    if (!(run->is_opaque ? launch_in_nvfuser(run, memory, device, error)
          : run->gpu     ? fsh_gpu_run(run->gpu, run->program, memory, error)
                         : fsh_simulate(session, run->program, memory, reply, error))) {
        if (!run->gpu)
            fsh_add_findings(session, reply);
        return false;
    }
    run->memory = memory;
    fsh_session_put(session, &last_run_slot, g_steal_pointer(&memory));
    fsh_session_put(session, &opaque_run_slot, run->is_opaque ? session : NULL);
    return true;
}

/* The text of nvFuser's kernels is never compiled: on a GPU, nvFuser makes and launches them. */
static bool choose_back_end(FshFinishedRun *run, FshSession *host, FshBackEnd back_end,
                            const char **device_name, GError **error)
{
    if (fsh_is_nvfusers(run->program)) {
        run->is_opaque = back_end == FSH_ON_GPU;
        return !run->is_opaque || !run->program->provenance->lacks_fusion ||
               fsh_check_compilable(run->program, error);
    }
    FshGpu *gpu = back_end == FSH_ON_SIMULATOR ? NULL : fsh_session_gpu(host);
    if (!gpu || (back_end == FSH_ON_EITHER && !fsh_gpu_is_usable(gpu)))
        return true;
    const FshDevice *device = fsh_gpu_device(gpu, error);
    run->gpu = gpu;
    *device_name = device ? fsh_arena_strdup(run->arena, device->name) : NULL;
    return device;
}

static void list_choices(FshSession *session, FshArena *arena, FshRunSummary *summary)
{
    summary->assumptions = fsh_session_assumptions(session, arena);
    const FshInputSet *inputs = fsh_session_inputs(session, NULL);
    FSH_EACH (input, fsh_session_fusion(session)->inputs) {
        FshRedrawnInput redrawn = {.input = input.tensor};
        if (input.tensor && fsh_was_redrawn(inputs, input.tensor, &redrawn.range))
            FSH_PUSH(arena, summary->redrawn, redrawn);
    }
}

bool fsh_run(FshSession *session, FshSession *host, FshBackEnd back_end, FshReply *reply,
             GError **error)
{
    fsh_session_put(session, &last_run_slot, NULL);
    const FshSettings *settings = fsh_session_settings(session);
    const FshProgram *program = fsh_launchable_program(session, reply, error);
    if (!program)
        return false;

    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshProvenance *provenance = program->provenance;
    FshFinishedRun run = {.arena = arena, .session = session, .program = program};
    FshRunSummary summary = {.program = program,
                             .was_compared = settings->validate && !provenance->lacks_fusion &&
                                             !provenance->draws_own_numbers,
                             .has_nvfusers_kernels = fsh_session_kernels(session).count > 0,
                             .is_from_nvfuser = fsh_is_pasted(session)};
    if (!choose_back_end(&run, host, back_end, &summary.device, error))
        return false;
    if (reply)
        fsh_view_launches(reply, &summary);
    if (!execute(&run, &summary.device, reply, error))
        return false;
    summary.was_checked = !summary.device && settings->checks;
    const FshArray *const *observed = NULL;
    if (summary.was_compared && !fsh_reach_verdict(&run, &summary.verdict, &observed, error))
        return false;

    FshVerdictKind outcome = summary.verdict.outcome;
    if (outcome != FSH_MATCHES)
        fsh_fail(error, outcome == FSH_MISMATCH ? FSH_ERROR_MISMATCH : FSH_ERROR_INCONCLUSIVE, "%s",
                 fsh_verdict_text(arena, &summary));
    if (outcome == FSH_MISMATCH && reply && !summary.device) {
        fsh_explain_mismatch(session, program, observed, summary.verdict.culprit.tensor, reply,
                             error);
        fsh_add_findings(session, reply);
    }
    if (reply) {
        list_choices(session, arena, &summary);
        fsh_view_run(reply, &summary);
    }
    return outcome == FSH_MATCHES;
}

/* The global buffer that still holds the tensor after the run, or NULL. */
static const FshBuffer *surviving_buffer(const FshProgram *program, const FshTensor *tensor)
{
    const FshBuffer *found = fsh_whole_buffer(program, tensor);
    if (!found || found->role != FSH_BUFFER_INTERMEDIATE)
        return found;
    FSH_EACH (buffer, program->buffers)
        if (buffer->storage && (buffer == found || buffer->storage == found))
            return NULL;
    return found;
}

bool fsh_has_last_run(FshSession *session)
{
    return fsh_session_get(session, &last_run_slot);
}

FshArray *fsh_last_run_values(FshSession *session, const FshTensor *tensor, bool *is_from_reference,
                              GError **error)
{
    const FshGlobalMemory *memory = fsh_session_get(session, &last_run_slot);
    if (!memory)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "no run has finished since the last change; `run` first");
    const FshProgram *program = fsh_session_program(session, NULL, error);
    if (!program)
        return NULL;
    const FshBuffer *buffer = surviving_buffer(program, tensor);
    if (fsh_session_get(session, &opaque_run_slot) && !tensor->is_output)
        buffer = NULL;
    *is_from_reference = !buffer && !tensor->is_input;
    if (buffer)
        return fsh_global_read(memory, buffer, error);

    FshTensor *wanted = (FshTensor *)tensor;
    g_autoptr(FshReference) reference =
        fsh_session_evaluate(session, (FshTensorList){&wanted, 1, 1}, error);
    return reference ? fsh_reference_array(reference, tensor, error) : NULL;
}
