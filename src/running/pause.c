#include "running/pause.h"

#include "running/inputs.h"

static void free_pause(void *data)
{
    FshPause *pause = data;
    g_clear_pointer(&pause->debugger, fsh_debugger_free);
    json_decref(pause->findings);
    fsh_arena_free(pause->source_map.arena);
}

static const FshSlot slot = {FSH_UNTIL_CHANGE, free_pause};

FshSimOptions fsh_session_sim_options(FshSession *session)
{
    const FshSettings *settings = fsh_session_settings(session);
    return (FshSimOptions){settings->checks, settings->threads, fsh_session_progress(session)};
}

FshSourceMap fsh_source_map(FshArena *arena, const FshProgram *program)
{
    return (FshSourceMap){arena, program, fsh_print_program(arena, program)};
}

FshPause *fsh_pause_at(FshSession *session, const FshProgram *program, const FshMoment *start)
{
    FshArena *arena = fsh_arena_new();
    FshPause *pause = FSH_NEW(arena, FshPause);
    pause->source_map = fsh_source_map(arena, program);
    pause->start = *start;
    fsh_session_put(session, &slot, pause);
    fsh_session_enter_mode(session, &slot, "debug");
    return pause;
}

static bool start_debugger(FshSession *session, FshPause *pause, GError **error)
{
    const FshProgram *program = pause->source_map.program;
    FshSimOptions options = fsh_session_sim_options(session);
    FshGlobalMemory *memory = fsh_session_memory(session, program, error);
    pause->debugger = memory ? fsh_debugger_new(program, memory, &options, error) : NULL;
    if (pause->debugger)
        fsh_debugger_aim(pause->debugger, &pause->start);
    return pause->debugger;
}

bool fsh_is_paused(FshSession *session)
{
    return fsh_session_get(session, &slot);
}

FshPause *fsh_session_pause(FshSession *session, GError **error)
{
    FshPause *pause = fsh_session_get(session, &slot);
    if (!pause)
        return fsh_fail_null(error, FSH_ERROR_USAGE, "no kernel is paused; `debug` starts one");
    if (!pause->debugger && !start_debugger(session, pause, error))
        return NULL;
    return fsh_debugger_settle(pause->debugger, error) ? pause : NULL;
}

void fsh_end_pause(FshSession *session)
{
    fsh_session_put(session, &slot, NULL);
}

void fsh_add_findings(FshSession *session, FshReply *reply)
{
    FshPause *pause = fsh_session_get(session, &slot);
    if (reply && pause && pause->findings)
        json_object_update_new(reply->json, g_steal_pointer(&pause->findings));
}

bool fsh_check_stored(const FshProgram *program, const FshTensor *tensor, FshPosition position,
                      GError **error)
{
    if (tensor->is_input)
        return fsh_fail_at(error, position, FSH_ERROR_USAGE,
                           "%s is an input, so no thread writes it; name a tensor that reads it",
                           tensor->name);
    FSH_EACH (buffer, program->buffers) {
        if (fsh_buffer_tensor(program, buffer) == tensor)
            return true;
    }
    return fsh_fail_at(error, position, FSH_ERROR_USAGE,
                       "the kernel never stores %s; `code` shows what it does store", tensor->name);
}

bool fsh_read_line_number(const FshListing *listing, const FshWord *word, int *line, GError **error)
{
    int64_t number = 0;
    bool is_line = g_ascii_string_to_signed(word->text, 10, 1, listing->lines.count, &number, NULL);
    *line = (int)number;
    return is_line || fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                                  "the CUDA source has lines 1 to %d", listing->lines.count);
}
