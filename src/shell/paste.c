/* Reads a paste on a scratch session, and then runs the statements that held there. */
#include "shell/paste.h"

#include "import/import.h"
#include "shell/workbench.h"
#include "view/import.h"

bool fsh_is_paste(const char *text)
{
    return fsh_paste_kind(text) != FSH_PASTE_NONE;
}

bool fsh_import_paste(FshSession *session, const char *file, const char *text, const char *choice,
                      FshReply *reply, GError **error)
{
    g_autoptr(FshSession) scratch = fsh_session_fork(session, 0, error);
    if (!scratch)
        return false;
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshImport *import = fsh_import(arena, text, choice, fsh_workbench_on(scratch));
    if (!fsh_keep_going(fsh_session_progress(session), error))
        return false;
    if (import->problems.count) {
        g_autoptr(GError) cause = NULL;
        fsh_set_error(&cause, import->problems.items[0].position, FSH_ERROR_DEFINITION, "%s",
                      fsh_import_problems_text(arena, import, file));
        fsh_session_blame(session, file, text, cause);
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }

    const FshFusion *before = fsh_session_fusion(session);
    if (before->tensors.count || before->symbols.count) {
        if (!fsh_session_run(session, "reset", NULL, NULL, error))
            return false;
        fsh_note(reply, "the fusion that was here has made way; `undo` brings it back");
    }
    FSH_EACH (statement, import->statements) {
        FshOrigin origin = {.file = file, .line = statement.position.line, .text = statement.text};
        if (!fsh_session_run(session, statement.text, &origin, NULL, error))
            return false;
    }
    fsh_show_import(reply, import, file, fsh_session_fusion(session));
    return true;
}
