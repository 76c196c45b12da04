/* The reader's limits, and its ways to give up. */
#include "nvfuser/source/reader.h"

enum { DEEPEST_EVALUATION = 4 * FSH_MAX_NESTING };

bool fsh_reader_spends(FshReader *reader, int64_t fuel)
{
    reader->fuel = MAX(reader->fuel - fuel, -1);
    return reader->fuel >= 0;
}

bool fsh_reader_descends(FshReader *reader)
{
    if (reader->depth >= DEEPEST_EVALUATION)
        reader->fuel = 0;
    if (!fsh_reader_spends(reader, 1))
        return false;
    reader->depth++;
    return true;
}

int fsh_reader_progress(const FshReader *reader)
{
    return reader->draft->import.statements.count + reader->declaration_count + reader->has_begun;
}

FshTerm *fsh_reader_stop(FshReader *reader, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    FshDraft *draft = reader->draft;
    if (reader->has_run && !reader->deferred.text)
        reader->deferred = (FshRemark){draft->position, fsh_arena_strdup(reader->arena, text)};
    if (!fsh_reader_is_idle(reader) && !draft->import.problems.count && reader->fuel >= 0)
        fsh_draft_stop(draft, "%s", text);
    return fsh_term_failure(reader);
}

FshTerm *fsh_reader_raise(FshReader *reader, const char *reason)
{
    if (reader->try_depth)
        fsh_reader_stop(reader, "%s, and exceptions are not followed", reason);
    return fsh_term_unknown(reader, "%s", reason);
}
