#include "session/export.h"

#include "nvfuser/writer/export.h"
#include "session/callbacks.h"
#include "session/user_files.h"

bool fsh_is_export_path(const char *path)
{
    return g_str_has_suffix(path, ".py") || g_str_has_suffix(path, ".cpp");
}

bool fsh_export_session(FshSession *session, const char *path, FshReply *reply, GError **error)
{
    g_autoptr(FshSession) scratch = fsh_session_fork(session, 0, error);
    if (!scratch)
        return false;
    FshDraftStatementList journal =
        FSH_TABULATE(FshDraftStatementList, reply->arena, i, fsh_journal_length(session),
                     (FshDraftStatement){fsh_journal_entry(session, i)->text,
                                         .step = fsh_journal_step(session, i)});
    const FshExport *export =
        fsh_export(reply->arena, g_str_has_suffix(path, ".cpp") ? FSH_PASTE_CPP : FSH_PASTE_PYTHON,
                   fsh_session_fusion(session), journal, fsh_callbacks_of(scratch), error);
    if (!export ||
        !fsh_write_user_file(session, path, export->text, strlen(export->text), reply, error))
        return false;
    FSH_EACH (note, export->notes)
        fsh_note(reply, "%s", note.text);
    return true;
}
