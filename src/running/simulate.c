#include "running/simulate.h"

#include "running/inputs.h"
#include "running/pause.h"
#include "schedule/rfactor.h"
#include "view/fault.h"

enum { UNREHEARSED_MARGIN = 64 };

static const char *pause_hint(const FshSession *session)
{
    return fsh_session_is_interactive(session)
               ? "\nThe kernel is paused there: try `where`, `list`, `print` or `reverse_step`; "
                 "`quit` ends it."
               : "";
}

bool fsh_simulate(FshSession *session, const FshProgram *program, FshGlobalMemory *memory,
                  GError **error)
{
    FshSimOptions options = fsh_session_sim_options(session);
    FshFault fault;
    if (fsh_sim_run(program, memory, &options, &fault, error))
        return true;
    if (!fault.kind)
        return false;
    g_clear_error(error);
    FshPause *pause = fsh_pause_at(session, program, &fault.touch.moment);
    pause->findings = json_pack("{so}", "fault", fsh_fault_json(&pause->source_map, &fault));
    return fsh_fail(error, FSH_ERROR_FAULT, "%s%s", fsh_fault_text(&pause->source_map, &fault),
                    pause_hint(session));
}

static bool reference_admits(void *reference, const FshTensor *tensor, const int64_t *coordinates,
                             FshValue value)
{
    FshEstimate expected = fsh_reference_element(reference, tensor, coordinates);
    /* The stages of an rfactor have no probes, so their radii have had no rehearsal. */
    if (fsh_partial_stage_of(tensor))
        expected.radius *= UNREHEARSED_MARGIN;
    return fsh_estimate_admits(expected, value);
}

static const char *locate_mismatch(FshSession *session, const FshProgram *program,
                                   const FshArray *const *observed, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshReferenceJob job = fsh_input_set_job(fsh_session_inputs(session, NULL));
    job.observed = observed;
    g_autoptr(FshReference) reference =
        fsh_reference_new(&job, fsh_live_tensors(arena, job.fusion), error);
    g_autoptr(FshGlobalMemory) memory =
        reference ? fsh_session_memory(session, program, error) : NULL;
    FshWrongValue wrong;
    if (!memory || !fsh_find_wrong_value(program, memory, fsh_session_progress(session),
                                         (FshJudge){reference_admits, reference}, &wrong, error))
        return NULL;
    if (!wrong.is_found)
        return "every value that one tensor passes to another is right, so the output's own "
               "reduction or its address is at fault; `origin` follows an element back";
    const FshTensor *tensor = wrong.touch.tensor;
    FshValue expected = fsh_estimate_value(
        fsh_reference_element(reference, tensor, wrong.touch.coordinates), tensor->dtype);
    FshPause *pause = fsh_pause_at(session, program, &wrong.touch.moment);
    const FshSourceMap *source_map = &pause->source_map;
    pause->findings =
        json_pack("{so}", "first_wrong", fsh_wrong_value_json(source_map, &wrong, expected));
    return fsh_arena_printf(source_map->arena, "%s%s",
                            fsh_wrong_value_text(source_map, &wrong, expected),
                            pause_hint(session));
}

void fsh_explain_mismatch(FshSession *session, const FshProgram *program,
                          const FshArray *const *observed, GError **error)
{
    if (!error || !*error)
        return;
    g_autoptr(GError) obstacle = NULL;
    const char *account = locate_mismatch(session, program, observed, &obstacle);
    char *message = g_strconcat(g_strchomp((*error)->message), "\n",
                                account ? account : "the first wrong value was not found: ",
                                account ? NULL : obstacle->message, NULL);
    g_free((*error)->message);
    (*error)->message = message;
}
