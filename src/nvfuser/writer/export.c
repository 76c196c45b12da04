#include "nvfuser/writer/export.h"

#include "nvfuser/writer/boundary.h"
#include "nvfuser/writer/replay.h"

const FshExport *fsh_export(FshArena *arena, FshPasteKind format, const FshFusion *fusion,
                            FshDraftStatementList journal, FshSessionCallbacks callbacks,
                            GError **error)
{
    if (fusion->outputs.count == 0)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "the fusion has no output; add one with `output`");
    const FshWriter blank = fsh_writer_new(arena, format, fusion, callbacks);
    FshWriter writer = blank;
    bool is_whole = fsh_write_journal(&writer, journal, true);

    /* Part of a schedule would fail in nvFuser, or pass for the whole. */
    const char *obstacle = writer.obstacle;
    if (obstacle) {
        writer = blank;
        is_whole = fsh_write_journal(&writer, journal, false);
        fsh_draft_note(writer.draft,
                       "nvFuser's %s cannot say %s, so the whole schedule is only comments, and "
                       "nvFuser will make its own",
                       fsh_by_format(&writer, "Python", "C++"), obstacle);
    }
    if (!is_whole)
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "this schedule cannot be written out (%s)%s",
                             writer.draft->refusal ? writer.draft->refusal : "its stages differ",
                             fsh_by_format(&writer, "; try a .cpp file", ""));
    FshExport export = {fsh_write_file_text(&writer), writer.draft->import.notes};
    return fsh_arena_copy(arena, &export, sizeof export);
}
