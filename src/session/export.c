#include "session/export.h"

#include "nvfuser/writer/export.h"
#include "session/callbacks.h"
#include "session/nvfuser_kernels.h"
#include "session/user_files.h"

bool fsh_is_export_path(const char *path)
{
    return g_str_has_suffix(path, ".py") || g_str_has_suffix(path, ".cpp");
}

/* nvFuser passes over them, and `import` brings the kernels back. */
static const char *kernel_comments(FshSession *session, const char *mark, FshReply *reply)
{
    FshArena *arena = reply->arena;
    FshKernelStatementList kernels = fsh_session_kernels(session);
    if (!fsh_kernels_hold(session)) {
        if (kernels.count > 0)
            fsh_note(reply, "nvFuser's kernels are stale, so they are left out");
        return "";
    }
    FshTextList statements =
        FSH_COLLECT(FshTextList, arena, kernel, kernels, fsh_kernel_statement_line(arena, &kernel));
    if (fsh_session_settings(session)->uses_nvfuser)
        FSH_PUSH(arena, statements, "set lowering nvfuser");
    return FSH_JOIN(arena, statement, statements, "",
                    fsh_arena_printf(arena, "%s fsh: %s\n", mark, statement));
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
    if (!export)
        return false;
    /* In C++ they must stand in the test's body, to come after its fusion. */
    bool is_cpp = g_str_has_suffix(path, ".cpp");
    const char *end = is_cpp ? g_strrstr(export->text, "\n}\n") + 1 : strchr(export->text, '\0');
    const char *text =
        fsh_arena_printf(reply->arena, "%.*s%s%s", (int)(end - export->text), export->text,
                         kernel_comments(session, is_cpp ? "  //" : "#", reply), end);
    if (!fsh_write_user_file(session, path, text, strlen(text), reply, error))
        return false;
    FSH_EACH (note, export->notes)
        fsh_note(reply, "%s", note.text);
    return true;
}
