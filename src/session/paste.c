/* Reads a paste on a scratch session, and then runs the statements that held there. */
#include "session/paste.h"

#include "nvfuser/paste.h"
#include "session/assertion.h"
#include "session/callbacks.h"
#include "session/dispatch.h"
#include "session/nvfuser_kernels.h"
#include "session/script.h"
#include "view/import.h"

bool fsh_is_paste(const char *text)
{
    return fsh_paste_kind(text) != FSH_PASTE_NONE;
}

static bool blame(FshSession *session, FshPasteRequest request, const FshImport *import,
                  GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GError *cause = NULL;
    fsh_set_error(&cause, import->problems.items[0].position, FSH_ERROR_DEFINITION, "%s",
                  fsh_import_problems_text(arena, import, request.file));
    fsh_session_blame(session, request.file, request.text, cause);
    g_propagate_error(error, cause);
    return false;
}

static bool is_empty(FshSession *session)
{
    const FshFusion *fusion = fsh_session_fusion(session);
    return !fusion->tensors.count && !fusion->symbols.count;
}

static bool load(FshSession *session, const FshImport *import, const char *file, FshReply *reply,
                 GError **error)
{
    const FshArch *arch = fsh_session_settings(session)->lowering.arch;
    if (!is_empty(session)) {
        if (!fsh_session_run(session, "reset", NULL, NULL, error))
            return false;
        fsh_note(reply, "the fusion that was here has made way; `undo` brings it back");
    }
    /* The fusion is the one for that GPU. */
    g_autofree char *setting = g_strdup_printf("set arch %s", arch->name);
    if (import->asks_device && arch != fsh_session_settings(session)->lowering.arch &&
        !fsh_session_run(session, setting, NULL, NULL, error))
        return false;
    FSH_EACH (statement, import->statements) {
        FshOrigin origin = {.file = file, .line = statement.line, .text = statement.text};
        if (!fsh_run_drafted(session, statement, &origin, error))
            return false;
    }
    fsh_remember_paste(session, file);
    fsh_show_import(reply, import, file, fsh_session_fusion(session));
    if (import->exception.text && !import->problems.count) {
        /* Answers about tensors that are not linked would be about another fusion. */
        g_autoptr(FshSession) empty = import->is_unlinked ? fsh_session_new() : NULL;
        fsh_explain_assertion(empty ? empty : session, import->exception.text, (FshRenamingList){0},
                              reply);
    }
    return true;
}

/* An error message about the present fusion does not take its place. False if the text is none. */
static bool explain(FshSession *session, const char *text, FshReply *reply)
{
    FshResolvedQuoteList quotes =
        fsh_resolve_quotes(reply->arena, fsh_session_fusion(session), text);
    size_t length = reply->text->len;
    if (quotes.count)
        fsh_show_quotes(reply, quotes);
    if (quotes.count || !fsh_is_paste(text))
        fsh_explain_assertion(session, text, (FshRenamingList){0}, reply);
    return reply->text->len > length;
}

/* A log that ends in an exception has no launch, but it may quote the repro, which has sizes. */
static const FshImport *with_repro_sizes(FshArena *arena, FshSession *session, const char *text,
                                         const FshImport *log)
{
    g_autoptr(FshSession) source = fsh_session_fork(session, 0, NULL);
    g_autoptr(FshSession) scratch = fsh_session_fork(session, 0, NULL);
    if (!source || !scratch)
        return log;
    FshPasteDevice device = fsh_paste_device(session);
    const FshImport *repro = fsh_import(arena, text, "", fsh_callbacks_of(source), device);
    if (repro->kind != FSH_PASTE_PYTHON || repro->problems.count ||
        FSH_ANY(statement, repro->statements, g_str_has_prefix(statement.text, "assume ")))
        return log;
    FshSessionCallbacks callbacks = fsh_callbacks_of(scratch);
    callbacks.source = fsh_session_fusion(source);
    const FshImport *sized = fsh_import(arena, text, NULL, callbacks, device);
    return sized->problems.count ? log : sized;
}

bool fsh_import_paste(FshSession *session, FshPasteRequest request, FshReply *reply, GError **stop,
                      GError **error)
{
    if (!is_empty(session) && !request.choice && explain(session, request.text, reply))
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) scratch = fsh_session_fork(session, 0, error);
    if (!scratch)
        return false;
    const FshImport *import = fsh_import(arena, request.text, request.choice,
                                         fsh_callbacks_of(scratch), fsh_paste_device(session));
    if (import->is_log && import->exception.text && !request.choice &&
        strstr(request.text, ".add_output("))
        import = with_repro_sizes(arena, session, request.text, import);
    if (!fsh_keep_going(fsh_session_progress(session), error))
        return false;
    if (!import->problems.count)
        return load(session, import, request.file, reply, error);
    if (!import->statements.count)
        return blame(session, request, import, error);
    if (!request.is_partial && !(stop && is_empty(session))) {
        fsh_note(reply, "`import FILE partial` loads what comes before the error");
        return blame(session, request, import, error);
    }
    if (!load(session, import, request.file, reply, error))
        return false;
    if (request.is_partial)
        fsh_show_import_stop(reply, import, request.file);
    else
        blame(session, request, import, stop);
    return true;
}
