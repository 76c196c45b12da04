/* One run: lower, check the launch, fill memory, execute, compare. */
#include "running/run.h"

#include "cuda/job.h"
#include "running/assumptions.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "running/simulate.h"
#include "running/verdict.h"
#include "session/gpu.h"
#include "sim/recall.h"
#include "view/run.h"

static const FshSlot last_run_slot = {FSH_UNTIL_CHANGE, (GDestroyNotify)fsh_global_memory_free};

const char *const fsh_back_end_names[] = {[FSH_ON_SIMULATOR] = "sim", [FSH_ON_GPU] = "cuda", NULL};

static bool execute(FshSession *session, FshGpu *gpu, const FshProgram *program, FshReply *reply,
                    GError **error)
{
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, program, error);
    if (!memory)
        return false;
    if (!(gpu ? fsh_gpu_run(gpu, program, memory, error)
              : fsh_simulate(session, program, memory, error))) {
        if (!gpu)
            fsh_add_findings(session, reply);
        return false;
    }
    fsh_session_put(session, &last_run_slot, g_steal_pointer(&memory));
    return true;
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

    FshGpu *gpu = back_end == FSH_ON_SIMULATOR ? NULL : fsh_session_gpu(host);
    if (back_end == FSH_ON_EITHER && !fsh_gpu_is_usable(gpu))
        gpu = NULL;
    const FshDevice *device = gpu ? fsh_gpu_device(gpu, error) : NULL;
    if (gpu && !device)
        return false;
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshRunSummary summary = {.program = program,
                             .device = device ? fsh_arena_strdup(arena, device->name) : NULL,
                             .was_checked = !gpu && settings->checks,
                             .was_compared = settings->validate};
    if (!execute(session, gpu, program, reply, error))
        return false;
    FshFinishedRun run = {arena, session, program, fsh_session_get(session, &last_run_slot), gpu};
    const FshArray *const *observed = NULL;
    if (settings->validate && !fsh_reach_verdict(&run, &summary.verdict, &observed, error))
        return false;

    FshVerdictKind outcome = summary.verdict.outcome;
    if (outcome != FSH_MATCHES)
        fsh_fail(error, outcome == FSH_MISMATCH ? FSH_ERROR_MISMATCH : FSH_ERROR_INCONCLUSIVE, "%s",
                 fsh_verdict_text(arena, &summary));
    if (outcome == FSH_MISMATCH && reply && !gpu) {
        fsh_explain_mismatch(session, program, observed, error);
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
    *is_from_reference = !buffer && !tensor->is_input;
    if (buffer)
        return fsh_global_read(memory, buffer, error);

    FshTensor *wanted = (FshTensor *)tensor;
    g_autoptr(FshReference) reference =
        fsh_session_evaluate(session, (FshTensorList){&wanted, 1, 1}, error);
    return reference ? fsh_reference_array(reference, tensor, error) : NULL;
}
