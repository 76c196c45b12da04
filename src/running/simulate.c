#include "running/simulate.h"

#include "running/cause.h"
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

/* The lines on the cause of a failure in nvFuser's kernels, which also go into `findings`. */
static const char *cause_lines(FshSession *session, const FshSourceMap *source_map,
                               FshSymptom symptom, json_t *findings)
{
    const FshProgram *program = source_map->program;
    if (!fsh_is_nvfusers(program) || program->provenance->lacks_fusion)
        return "";
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshBlame *blame = fsh_find_blame(arena, session, program, symptom);
    json_object_set_new(findings, "cause", fsh_blame_json(source_map, blame));
    return fsh_arena_printf(source_map->arena, "\n%s", fsh_blame_text(source_map, blame));
}

bool fsh_simulate(FshSession *session, const FshProgram *program, FshGlobalMemory *memory,
                  bool seeks_cause, GError **error)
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
    const char *cause = seeks_cause ? cause_lines(session, &pause->source_map,
                                                  (FshSymptom){.fault = &fault}, pause->findings)
                                    : "";
    return fsh_fail(error, FSH_ERROR_FAULT, "%s%s%s", fsh_fault_text(&pause->source_map, &fault),
                    cause, pause_hint(session));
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
                                   const FshArray *const *observed, const FshTensor *culprit,
                                   FshReply *reply, GError **error)
{
    FshArena *arena = reply->arena;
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
    FshSourceMap map = fsh_source_map(arena, program);
    const char *cause =
        cause_lines(session, &map, (FshSymptom){NULL, &wrong, culprit}, reply->json);
    if (!wrong.is_found && fsh_is_nvfusers(program))
        return fsh_arena_printf(
            arena,
            "the first wrong tensor is %s, though no single value that fsh could "
            "follow into it is wrong; `origin` follows an element back%s",
            culprit->name, cause);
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
    return fsh_arena_printf(source_map->arena, "%s%s%s",
                            fsh_wrong_value_text(source_map, &wrong, expected), cause,
                            pause_hint(session));
}

void fsh_explain_mismatch(FshSession *session, const FshProgram *program,
                          const FshArray *const *observed, const FshTensor *culprit,
                          FshReply *reply, GError **error)
{
    if (!error || !*error)
        return;
    g_autoptr(GError) obstacle = NULL;
    const char *account = locate_mismatch(session, program, observed, culprit, reply, &obstacle);
    char *message = g_strconcat(g_strchomp((*error)->message), "\n",
                                account ? account : "the first wrong value was not found: ",
                                account ? NULL : obstacle->message, NULL);
    g_free((*error)->message);
    (*error)->message = message;
}
