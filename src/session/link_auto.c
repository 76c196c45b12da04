/* Reads nvFuser's log on a scratch session, and grafts what it finds there on the user's fusion. */
#include "session/link_auto.h"

#include "nvfuser/link/request.h"
#include "session/arguments.h"
#include "session/callbacks.h"
#include "session/dispatch.h"
#include "session/link.h"
#include "session/paste.h"
#include "session/unschedule.h"
#include "view/link.h"

enum { WHOLE, PARTIAL, REWRITTEN };

typedef struct {
    FshSession *session;
    int line;
} Writer;

static bool write_statement(void *data, FshDraftStatement statement, GError **error)
{
    Writer *writer = data;
    FshOrigin origin = {.file = FSH_NVFUSER_FILE, .line = writer->line + 1, .text = statement.text};
    bool has_run = fsh_run_drafted(writer->session, statement, &origin, error);
    writer->line += has_run;
    return has_run;
}

static const FshFusion *written_fusion(void *data)
{
    return fsh_session_fusion(((Writer *)data)->session);
}

static FshStepList schedule_alone(void *data, FshArena *arena, FshDraftStatementList statements,
                                  FshTextList *tensors)
{
    FshSession *session = ((Writer *)data)->session;
    return fsh_callbacks_of(session).schedule_alone(session, arena, statements, tensors);
}

/* The reader stops at an exception, as Python would have printed it. */
static const char *whole_log(FshArena *arena, const FshWorkerAnswer *answer)
{
    if (!answer->exception && !answer->signal)
        return answer->log;
    return fsh_arena_printf(arena, "%s\nRuntimeError: %s\n", answer->log, answer->text);
}

static GHashTable *known_tensors(FshArena *arena, const FshFusion *user, FshRenamingList names)
{
    GHashTable *known = fsh_arena_table(arena, g_str_hash, g_str_equal);
    FSH_EACH (name, names)
        g_hash_table_insert(known, (char *)name.in_kernel,
                            fsh_fusion_find(user, name.in_session).tensor);
    return known;
}

/* `names` goes from the export's tensors to all that nvFuser has made since. */
static bool write_schedule(FshCall *call, const FshWorkerAnswer *answer, FshRenamingList *names,
                           GError **error)
{
    FshSession *session = call->session;
    FshArena *arena = call->arena;
    g_autoptr(FshSession) user = fsh_session_fork(session, fsh_journal_length(session), error);
    g_autoptr(FshSession) scratch = user ? fsh_session_fork(session, 0, error) : NULL;
    if (!scratch)
        return false;
    FshSessionCallbacks reading = fsh_callbacks_of(scratch);
    reading.schedule_alone = NULL;
    reading.source = fsh_session_fusion(user);
    const FshImport *log =
        fsh_import(arena, whole_log(arena, answer), NULL, reading, fsh_paste_device(session));
    if (!fsh_keep_going(fsh_session_progress(session), error))
        return false;
    if (log->problems.count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "fsh cannot follow nvFuser's schedule: %s",
                        log->problems.items[0].text);

    Writer writer = {.session = session};
    FshDraft *draft = fsh_draft_new(arena, (FshSessionCallbacks){.run = write_statement,
                                                                 .fusion = written_fusion,
                                                                 .session = &writer,
                                                                 .schedule_alone = schedule_alone});
    const FshGraft *graft =
        fsh_graft((FshGraftRequest){draft, fsh_session_fusion(user), fsh_session_fusion(scratch),
                                    known_tensors(arena, fsh_session_fusion(user), *names), log});
    if (!graft)
        return fsh_fail(
            error, FSH_ERROR_SCHEDULE,
            "nvFuser's schedule does not fit this definition, because %s; `auto nvfuser "
            "rewritten` loads the definition as nvFuser rewrote it",
            draft->import.problems.items[0].text);
    fsh_view_graft(call->reply, log, graft, draft->import.statements);
    *names = FSH_COLLECT(
        FshRenamingList, arena, name, graft->names,
        (FshRenaming){fsh_arena_strdup(arena, name.in_kernel),
                      name.in_session ? fsh_arena_strdup(arena, name.in_session) : NULL});
    if (answer->exception || answer->signal)
        return true;
    FSH_EACH (kernel, graft->kernels)
        if (!write_statement(&writer,
                             (FshDraftStatement){.text = fsh_kernel_statement_text(arena, &kernel)},
                             error))
            return false;
    const char *setting = graft->kernels.count ? "set lowering nvfuser" : "set lowering fsh";
    return write_statement(&writer, (FshDraftStatement){.text = setting}, error);
}

static bool load_rewritten(FshCall *call, const FshWorkerAnswer *answer, GError **error)
{
    FshPasteRequest request = {.file = FSH_NVFUSER_FILE, .text = whole_log(call->arena, answer)};
    return fsh_import_paste(call->session, request, call->reply, NULL, error);
}

bool fsh_is_scheduled_by_nvfuser(const FshSession *session)
{
    for (int i = fsh_journal_length(session) - 1; i >= 0; i--) {
        bool is_its = g_str_equal(fsh_journal_entry(session, i)->file, FSH_NVFUSER_FILE);
        if (is_its || fsh_journal_step(session, i))
            return is_its;
    }
    return false;
}

bool fsh_auto_nvfuser(FshCall *call, GError **error)
{
    static const char *const ways[] = {"partial", "rewritten", NULL};
    FshSession *session = call->session;
    int way = call->count > 1 ? fsh_choice_argument(call, 1, ways, error) + 1 : WHOLE;
    int dropped = 0;
    if ((call->count > 1 && way == WHOLE) || !fsh_drop_schedule(session, &dropped, error))
        return false;
    const FshWorkerProgram *program =
        fsh_link_program(session, call->arena, FSH_FOR_NVFUSER_TO_SCHEDULE, error);
    json_auto_t *request = program ? fsh_worker_request(call->arena, program, true) : NULL;
    const FshWorkerAnswer *answer =
        request ? fsh_link_ask(session, call->arena, request, NULL, call->reply, error) : NULL;
    if (!answer)
        return false;

    FshRenamingList names = fsh_link_names(session, call->arena, answer);
    bool has_failed = answer->exception || answer->signal;
    /* What went wrong in nvFuser matters more than why its last words cannot be followed. */
    GError **cause = has_failed ? NULL : error;
    bool is_loaded = way == REWRITTEN ? load_rewritten(call, answer, cause)
                                      : write_schedule(call, answer, &names, cause);
    if (has_failed) {
        g_autoptr(GError) thrown = NULL;
        fsh_link_check(session, answer,
                       way == REWRITTEN && is_loaded ? (FshRenamingList){0} : names, call->reply,
                       &thrown);
        if (is_loaded && way == WHOLE)
            fsh_note(call->reply,
                     "`auto nvfuser partial` keeps what nvFuser had scheduled by then");
        if (!is_loaded || way == WHOLE) {
            g_propagate_error(error, g_steal_pointer(&thrown));
            return false;
        }
        fsh_note(call->reply, "the schedule is not whole: %s", thrown->message);
    }
    if (is_loaded && dropped)
        fsh_note(call->reply, "this replaces the earlier schedule of %s; `undo` brings it back",
                 fsh_count_text(call->arena, dropped, "statement"));
    return is_loaded;
}
