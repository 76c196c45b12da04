#include "search/symbolize.h"

#include "ir/notation.h"
#include "search/sizes.h"
#include "session/dispatch.h"
#include "session/state.h"

typedef FSH_LIST(const FshOrigin *) EntryList;

static FshFreeSizeList named_sizes(FshArena *arena, const FshFusion *fusion,
                                   const FshScriptSizes *sizes)
{
    FshFreeSizeList symbols = fsh_free_sizes(arena, sizes);
    for (int i = 0, number = 0; i < symbols.count; i++) {
        while (!symbols.items[i].name) {
            const char *name = fsh_arena_printf(arena, "N%d", ++number);
            if (fsh_check_name_is_free(fusion, name, NULL))
                symbols.items[i].name = name;
        }
    }
    return symbols;
}

/* An assumed symbol that has gone leaves its mark on those that stand in its place. */
static const char *assumption_after(FshArena *arena, const FshLine *line, FshTextList replaced)
{
    FshTextList words = {0};
    FSH_EACH (word, line->words) {
        const char *end =
            word_cursor == &FSH_LAST(line->words) ? strchr(word.rest, 0) : word_cursor[1].rest;
        const char *text = g_strchomp(fsh_arena_span(arena, word.rest, end));
        for (int i = 0; i < replaced.count && !word.was_quoted; i += 2) {
            if (!g_str_equal(replaced.items[i], word.text))
                continue;
            FshLine meaning =
                fsh_read_line(arena, fsh_arena_printf(arena, "_ = %s", replaced.items[i + 1]));
            text = FSH_JOIN(arena, name, meaning.names, " ", name.text);
        }
        FSH_PUSH(arena, words, text);
    }
    return fsh_join(arena, words, " ");
}

static bool rewrite_entry(FshSession *session, FshArena *arena, const FshOrigin *entry,
                          FshSymbolicLine symbolic, FshTextList replaced, GError **error)
{
    FshLine line = fsh_read_line(arena, symbolic.text);
    if (line.kind == FSH_LINE_BIND)
        return true;
    if (fsh_line_has_verb(&line, "assume"))
        symbolic.text = assumption_after(arena, &line, replaced);
    if (FSH_ALL(declaration, symbolic.declarations,
                fsh_session_run(session, declaration, entry, NULL, error)) &&
        (g_str_equal(symbolic.text, entry->text)
             ? fsh_session_repeat(session, entry, error)
             : fsh_session_run(session, symbolic.text, entry, NULL, error)))
        return true;
    g_prefix_error(error,
                   "`%.80s` does not hold with symbols, so nothing has changed%s: ", entry->text,
                   line.step ? "; `symbolize` before scheduling" : "");
    return false;
}

/* -D outranks a declaration, but not the `bind` that the declaration has taken in. */
static bool restore_bindings(FshSession *session, FshArena *arena, const FshFusion *before,
                             GError **error)
{
    FshTextList bindings = {0};
    FSH_EACH (symbol, before->symbols) {
        const FshScalar *now = fsh_fusion_find(fsh_session_fusion(session), symbol->name).scalar;
        if (now && now->value.integer != symbol->value.integer)
            FSH_PUSH(arena, bindings,
                     fsh_arena_printf(arena, "%s=%s", symbol->name,
                                      fsh_value_text(arena, symbol->value)));
    }
    return bindings.count == 0 ||
           fsh_session_run(session,
                           fsh_arena_printf(arena, "bind %s", fsh_join(arena, bindings, " ")),
                           &(FshOrigin){.file = "<symbolize>", .line = 1}, NULL, error);
}

bool fsh_symbolize(FshSession *session, FshArena *arena, FshSymbolizeOutcome *outcome,
                   GError **error)
{
    /* It outlives the move below, as one of the session's old fusions. */
    const FshFusion *before = fsh_session_fusion(session);
    EntryList entries = FSH_TABULATE(EntryList, arena, i, fsh_journal_length(session),
                                     fsh_journal_entry(session, i));
    FshTextList lines = FSH_COLLECT(FshTextList, arena, entry, entries, entry->text);
    /* Each `bind` goes into the declarations, since its symbols may not last. */
    fsh_declare_as_bound(arena, before, lines);
    const FshScriptSizes *sizes =
        fsh_script_sizes(arena, fsh_session_progress(session), lines, error);
    if (!sizes)
        return false;
    FshSymbolicScript script =
        fsh_lines_with_symbols(arena, sizes, named_sizes(arena, before, sizes));
    *outcome = (FshSymbolizeOutcome){.replaced = script.replaced,
                                     .literals_replaced = script.literals_replaced,
                                     .literals_kept = script.literals_kept};
    if (script.literals_replaced == 0 && script.replaced.count == 0)
        return true;

    FshHistory start = session->journal.history;
    start.head = NULL;
    fsh_session_move(session, start);
    for (int i = 0; i < entries.count; i++) {
        FshSymbolicLine line = script.lines[i];
        if (!rewrite_entry(session, arena, entries.items[i], line, script.replaced, error))
            return false;
        FSH_PUSH_ALL(arena, outcome->inputs, line.declarations);
        if (fsh_read_line(arena, line.text).kind == FSH_LINE_INPUT)
            FSH_PUSH(arena, outcome->inputs, line.text);
    }
    if (!restore_bindings(session, arena, before, error))
        return false;
    outcome->symbols = FSH_SELECT(arena, symbol, fsh_session_fusion(session)->symbols,
                                  !fsh_fusion_find(before, symbol->name).scalar);
    return true;
}
