/* sweep and shrink. */
#include "base/path.h"
#include "base/stream.h"
#include "commands/output_file.h"
#include "ir/notation.h"
#include "search/shrink.h"
#include "search/sweep.h"
#include "search/trial.h"
#include "session/arguments.h"
#include "session/default_arch.h"
#include "session/dispatch.h"
#include "session/export.h"
#include "session/saved.h"
#include "session/state.h"
#include "session/user_files.h"

static bool range_argument(FshCall *call, int index, FshRange *range, GError **error)
{
    const FshWord *word = &call->words[index];
    g_auto(GStrv) sides = g_strsplit(word->text, "=", 2);
    g_auto(GStrv) ends = g_strsplit(g_strv_length(sides) == 2 ? sides[1] : "", "..", 2);
    if (g_strv_length(ends) != 2 ||
        !g_ascii_string_to_signed(ends[0], 10, 0, INT64_MAX, &range->first, NULL) ||
        !g_ascii_string_to_signed(ends[1], 10, range->first, INT64_MAX, &range->last, NULL))
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "expected a symbol and a rising range of sizes, such as N=1..300");
    range->name = fsh_arena_strdup(call->arena, sides[0]);
    const FshScalar *symbol = fsh_fusion_find(call->fusion, range->name).scalar;
    if (symbol && symbol->kind == FSH_SCALAR_SYMBOL)
        return true;
    FshSuggestion suggestion = {.word = range->name};
    fsh_suggest_symbols(&suggestion, call->fusion);
    fsh_fail_unknown(error, "symbol", &suggestion, "name a size as in `input X f32[N=64]`");
    return fsh_locate_error(error, word->position);
}

/* Tells of the backups that trials have made, past the first `known`. */
static void note_backups(FshCall *call, int known)
{
    FshTextList notes = fsh_backup_notes(call->session);
    for (int i = known; i < notes.count; i++)
        fsh_note(call->reply, "%s", notes.items[i]);
}

static bool sweep(FshCall *call, GError **error)
{
    FshRangeList ranges = {0};
    do {
        FshRange range;
        if (!range_argument(call, ranges.count, &range, error))
            return false;
        FSH_PUSH(call->arena, ranges, range);
    } while (ranges.count < call->count && strchr(call->words[ranges.count].text, '='));

    const char *statement = ranges.count < call->count ? call->words[ranges.count].rest : "run";
    FshSweepOutcome outcome;
    int backups = fsh_backup_notes(call->session).count;
    bool has_passed = fsh_sweep(call->session, call->arena, ranges, statement, &outcome, error);
    note_backups(call, backups);
    fsh_view_sweep(call->reply, &outcome);
    return has_passed;
}

typedef struct {
    FshSession *session;
    const char *statement;
    char *kind;      /* of the first failure */
    GError *failure; /* the latest of that kind */
} Goal;

static bool still_fails(FshTextList lines, bool *was_refused, void *data)
{
    Goal *goal = data;
    /* Not a fork, which would take -D's values instead of the script's. */
    g_autoptr(FshSession) trial = fsh_session_new();
    trial->root = goal->session->root;
    trial->progress = fsh_session_progress(goal->session);

    fsh_try_lines(trial, lines.items, lines.count, was_refused);
    if (goal->failure && goal->failure->code == FSH_ERROR_FAULT)
        fsh_session_settings(trial)->validate = false;

    g_autoptr(GError) failure = NULL;
    if (fsh_try_statement(trial, goal->session, goal->statement, &failure))
        return false;
    g_autofree char *kind = fsh_failure_kind(failure);
    if (goal->failure && (failure->code != goal->failure->code || !g_str_equal(kind, goal->kind)))
        return false;
    g_clear_error(&goal->failure);
    goal->failure = g_steal_pointer(&failure);
    if (!goal->kind)
        goal->kind = g_steal_pointer(&kind);
    return true;
}

/* Writes a value of -D where its symbol is declared, and binds the symbol as it is now. */
static void write_override(FshCall *call, FshTextList *lines, const FshScalar *symbol,
                           FshValue override)
{
    const char *value = fsh_value_text(call->arena, override);
    fsh_redeclare(call->arena, *lines, symbol->name, value);
    FSH_PUSH(call->arena, *lines,
             fsh_arena_printf(call->arena, "bind %s=%s", symbol->name,
                              fsh_value_text(call->arena, symbol->value)));
}

static FshTextList journal_lines(FshCall *call)
{
    /* The trials look for arrays in the working folder, so only there can paths stay relative. */
    g_autofree char *folder = fsh_script_folder(call->words[0].text);
    const char *base = fsh_is_same_file(folder, ".") ? folder : NULL;
    FshTextList lines = FSH_TABULATE(
        FshTextList, call->arena, i, fsh_journal_length(call->session),
        fsh_relocated_statement(call->arena, fsh_journal_entry(call->session, i), base));
    FshValue override;
    FSH_EACH (symbol, call->fusion->symbols)
        if (fsh_session_override(call->session, symbol->name, &override))
            write_override(call, &lines, symbol, override);
    return lines;
}

static bool write_script(FshCall *call, FshTextList lines, const char *kind, GError **error)
{
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_append_printf(script, "# The last statement fails: %s\n", kind);
    const char *arch = fsh_arch_statement(call->arena, call->session);
    if (arch)
        g_string_append_printf(script, "%s\n", arch);
    FSH_EACH (line, lines)
        g_string_append_printf(script, "%s\n", line);
    return fsh_write_file_word(call, 0, script->str, script->len, error);
}

static bool write_export(FshCall *call, FshTextList lines, GError **error)
{
    g_autoptr(FshSession) small = fsh_session_new();
    small->root = call->session->root;
    return FSH_ALL(line, lines, fsh_session_run(small, line, NULL, NULL, error)) &&
           fsh_export_session(small, call->words[0].text, call->reply, error);
}

static bool shrink_towards(FshCall *call, Goal *goal, GError **error)
{
    FshTextList lines = journal_lines(call);
    FshShrinker shrinker = {still_fails, goal, fsh_session_progress(call->session), 1};
    int backups = fsh_backup_notes(call->session).count;
    bool fails = still_fails(lines, FSH_NEW_ARRAY(call->arena, bool, lines.count), goal);
    note_backups(call, backups);
    if (!fails)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "`%s` does not fail, so there is nothing to shrink; name the statement "
                        "that does, as in `shrink %s lower`",
                        goal->statement, call->words[0].text);
    if (fsh_is_misuse(goal->failure))
        return fsh_fail(error, FSH_ERROR_USAGE, "`%s` cannot be tried: %s", goal->statement,
                        goal->failure->message);

    FshTextList small = fsh_shrink(call->arena, &shrinker, lines);
    if (!fsh_keep_going(shrinker.progress, error))
        return false;
    FshTextList setup = small;
    FSH_PUSH(call->arena, small, goal->statement);
    const char *path = call->words[0].text;
    if (!(fsh_name_gives_format(path, FSH_FILE_SCRIPT)
              ? write_script(call, small, goal->kind, error)
              : write_export(call, setup, error)))
        return fsh_locate_error(error, call->words[0].position);
    fsh_view_shrink(call->reply, &(FshShrinkOutcome){path, small.items, small.count,
                                                     fsh_journal_length(call->session) + 1,
                                                     shrinker.trials, goal->failure->message});
    if (fsh_is_standard_output(path))
        g_string_truncate(call->reply->text, 0);
    return true;
}

static bool shrink(FshCall *call, GError **error)
{
    const char *path = call->words[0].text;
    if (!fsh_name_gives_format(path, FSH_FILE_SCRIPT) && !fsh_is_export_path(path))
        return fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                           "name the script to write first, as in `shrink small.fsh run sim`");
    Goal goal = {.session = call->session,
                 .statement = call->count > 1 ? call->words[1].rest : "run"};
    bool has_shrunk = shrink_towards(call, &goal, error);
    g_free(goal.kind);
    g_clear_error(&goal.failure);
    return has_shrunk;
}

static const FshCommand commands[] = {
    {"sweep", "NAME=FIRST..LAST... [STATEMENT]", sweep,
     .summary = "run at each size and name the smallest that fails",
     .details = "The statement is `run` unless one is given. Sizes that `bind`, lowering or the "
                "launch refuses are counted apart. A loaded input is random at other sizes.",
     .example = "input X f32[N=64]\nY = X + 1\noutput Y\nsplit Y 0 8\nsweep N=1..20 run sim"},
    {"shrink", "FILE [STATEMENT]", shrink,
     .summary = "write the smallest script in which a statement fails the same way",
     .details = "It drops operations, scheduling steps and options, and lowers sizes, while the "
                "statement (`run` unless one is given) gives the same kind of error. The session "
                "stays as it is. FILE is a .fsh script, or a .py or .cpp as `export` writes them.",
     .example = "input X f32[30]\nA = exp(X)\nY = A + 1\noutput Y\nsplit Y 0 8\n"
                "set pass.predicates off\nshrink small.fsh run sim"},
    {0},
};

const FshCommandFamily fsh_search_commands = {"Searching for a failure", commands};
