/* The `shrink` command: what counts as the same failure, and the file that it writes. */
#include "commands/shrink.h"

#include "base/path.h"
#include "base/stream.h"
#include "commands/clauses.h"
#include "commands/output_file.h"
#include "ir/notation.h"
#include "search/command.h"
#include "search/shrink.h"
#include "search/trial.h"
#include "session/arguments.h"
#include "session/default_arch.h"
#include "session/dispatch.h"
#include "session/export.h"
#include "session/link_auto.h"
#include "session/saved.h"
#include "session/state.h"
#include "session/user_files.h"
#include "view/search.h"

static const char ask_nvfuser[] = "auto nvfuser";

typedef struct {
    FshCall *call;
    const char *statement; /* or the text of the command */
    FshUserCommand *command;
    char *kind;      /* of the first failure */
    GError *failure; /* the latest of that kind */
} Goal;

static char *script_text(const Goal *goal, FshTextList lines)
{
    GString *script = g_string_new(NULL);
    if (goal->kind)
        g_string_append_printf(script, "# %s fails: %s\n",
                               goal->command ? "The command" : "The last statement", goal->kind);
    const char *arch = fsh_arch_statement(goal->call->arena, goal->call->session);
    if (arch)
        g_string_append_printf(script, "%s\n", arch);
    FSH_EACH (line, lines)
        g_string_append_printf(script, "%s\n", line);
    if (!goal->command)
        g_string_append_printf(script, "%s\n", goal->statement);
    return g_string_free(script, false);
}

/* A repro without a schedule leaves that to nvFuser. */
static FshTextList lines_to_export(FshArena *arena, FshTextList lines)
{
    return FSH_SELECT(arena, line, lines, !g_str_equal(line, ask_nvfuser));
}

static bool write_lines(const Goal *goal, FshTextList lines, const char *path, FshReply *reply,
                        GError **error)
{
    FshSession *session = goal->call->session;
    if (!fsh_is_export_path(path)) {
        g_autofree char *script = script_text(goal, lines);
        return fsh_write_user_file(session, path, script, strlen(script), reply, error);
    }
    g_autoptr(FshSession) small = fsh_trial_new(session);
    lines = lines_to_export(reply->arena, lines);
    return FSH_ALL(line, lines, fsh_session_run(small, line, NULL, NULL, error)) &&
           fsh_export_session(small, path, reply, error);
}

/* An empty fusion would fail any command. */
static bool ask_command(const Goal *goal, FshSession *trial, FshTextList lines,
                        const bool *was_refused, char **kind, GError **error)
{
    if (fsh_session_fusion(trial)->outputs.count == 0)
        return fsh_fail(error, FSH_ERROR_USAGE, "the fusion has no output");
    g_autoptr(FshReply) unheard = fsh_reply_new();
    FshTextList kept = {0};
    for (int i = 0; i < lines.count; i++)
        if (!was_refused[i])
            FSH_PUSH(unheard->arena, kept, lines.items[i]);
    return write_lines(goal, kept, fsh_candidate_path(goal->command), unheard, error) &&
           fsh_run_user_command(goal->command, trial->progress, kind, error);
}

/* Asks early, since a refusal that is worded looks for mends, at the cost of many trials. */
static bool cannot_run(const Goal *goal, FshSession *trial)
{
    bool needs_run = goal->failure && (goal->failure->code == FSH_ERROR_FAULT ||
                                       goal->failure->code == FSH_ERROR_MISMATCH);
    return needs_run && fsh_session_settings(trial)->is_strict &&
           !fsh_session_settings(trial)->uses_nvfuser && g_str_has_prefix(goal->statement, "run") &&
           !fsh_session_lowering(trial, fsh_pass_count(), NULL);
}

static bool still_fails(FshTextList lines, bool *was_refused, void *data)
{
    Goal *goal = data;
    g_autoptr(FshSession) trial = fsh_trial_new(goal->call->session);
    if (!fsh_try_lines(trial, lines.items, lines.count, was_refused))
        return false;
    if (goal->failure && goal->failure->code == FSH_ERROR_FAULT)
        fsh_session_settings(trial)->validate = false;
    if (cannot_run(goal, trial))
        return false;

    g_autoptr(GError) failure = NULL;
    g_autofree char *kind = NULL;
    if ((goal->command
             ? ask_command(goal, trial, lines, was_refused, &kind, &failure)
             : fsh_try_statement(trial, goal->call->session, goal->statement, &failure)) ||
        !fsh_keep_going(trial->progress, NULL))
        return false;
    if (!goal->command)
        kind = fsh_failure_kind(failure);
    if (goal->failure && (failure->code != goal->failure->code || g_strcmp0(kind, goal->kind) != 0))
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

/* nvFuser's kernels and its own schedule belong to one definition, so each candidate asks again. */
static FshTextList journal_lines(FshCall *call, bool wants_kernels)
{
    /* The trials look for arrays in the working folder, so only there can paths stay relative. */
    g_autofree char *folder = fsh_script_folder(call->words[0].text);
    const char *base = fsh_is_same_file(folder, ".") ? folder : NULL;
    bool asks_again = fsh_asks_nvfuser_again(call->session);
    FshTextList lines = {0};
    for (int i = 0; i < fsh_journal_length(call->session); i++) {
        const FshOrigin *entry = fsh_journal_entry(call->session, i);
        FshLine line = fsh_read_line(call->arena, entry->text);
        if (asks_again && g_str_equal(entry->file, FSH_NVFUSER_FILE)) {
            if (wants_kernels && (lines.count == 0 || FSH_LAST(lines) != ask_nvfuser))
                FSH_PUSH(call->arena, lines, ask_nvfuser);
        } else if (!fsh_line_has_verb(&line, "kernel")) {
            FSH_PUSH(call->arena, lines, fsh_relocated_statement(call->arena, entry, base));
        }
    }
    FshValue override;
    FSH_EACH (symbol, call->fusion->symbols)
        if (fsh_session_override(call->session, symbol->name, &override))
            write_override(call, &lines, symbol, override);
    return lines;
}

static bool check_failure(const Goal *goal, bool fails, GError **error)
{
    const char *path = goal->call->words[0].text;
    if (!fsh_keep_going(fsh_session_progress(goal->call->session), error))
        return false;
    if (!fails && goal->command)
        return fsh_fail(error, FSH_ERROR_USAGE, "`%s` exits with 0, so there is nothing to shrink",
                        goal->statement);
    if (!fails)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "`%s` does not fail, so there is nothing to shrink; name the statement "
                        "that does, as in `shrink %s lower` or `shrink %s auto nvfuser`",
                        goal->statement, path, path);
    if (!goal->kind || fsh_is_misuse(goal->failure))
        return fsh_fail(error, FSH_ERROR_USAGE, "`%s` cannot be tried: %s", goal->statement,
                        goal->failure->message);
    return true;
}

static bool shrink_towards(FshCall *call, Goal *goal, GError **error)
{
    const char *path = call->words[0].text;
    FshTextList lines = journal_lines(call, !goal->command || !fsh_is_export_path(path));
    FshProgress *progress = fsh_session_progress(call->session);
    FshShrinker shrinker = {still_fails, goal, progress, 1};
    int backups = fsh_backup_notes(call->session).count;
    bool fails = still_fails(lines, FSH_NEW_ARRAY(call->arena, bool, lines.count), goal);
    fsh_note_backups(call->session, backups, call->reply);
    if (!check_failure(goal, fails, error))
        return false;

    FshTextList small = fsh_shrink(call->arena, &shrinker, lines);
    /* The best so far is still written. A second Ctrl-C stops that too. */
    bool was_interrupted = atomic_exchange(&progress->interrupted, false);
    bool is_written = write_lines(goal, small, path, call->reply, error);
    progress->interrupted |= was_interrupted;
    if (!is_written)
        return fsh_locate_error(error, call->words[0].position);
    if (!goal->command)
        FSH_PUSH(call->arena, small, goal->statement);
    fsh_view_shrink(call->reply,
                    &(FshShrinkOutcome){path, small.items, small.count,
                                        fsh_journal_length(call->session) + !goal->command,
                                        shrinker.trials, goal->failure->message, was_interrupted});
    if (fsh_is_standard_output(path))
        g_string_truncate(call->reply->text, 0);
    return !was_interrupted || fsh_fail(error, FSH_ERROR_INTERRUPTED,
                                        "interrupted; %s has the smallest case so far", path);
}

static bool read_goal(FshCall *call, Goal *goal, GError **error)
{
    FshWord key;
    FshWord text;
    goal->statement = call->count > 1 ? call->words[1].rest : "run";
    if (call->count < 2 || !fsh_split_clause(call->arena, &call->words[1], &key, &text) ||
        !fsh_same_word(key.text, "command"))
        return true;
    if (call->count > 2)
        return fsh_fail_at(error, call->words[2].position, FSH_ERROR_USAGE,
                           "put the whole command in quotes, as in command=\"python {}\"");
    goal->statement = text.text;
    goal->command = fsh_user_command_new(call->arena, text.text, call->words[0].text, error);
    return goal->command || fsh_locate_error(error, call->words[1].position);
}

bool fsh_run_shrink(FshCall *call, GError **error)
{
    const char *path = call->words[0].text;
    if (!fsh_name_gives_format(path, FSH_FILE_SCRIPT) && !fsh_is_export_path(path))
        return fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                           "name the script to write first, as in `shrink small.fsh run sim`");
    Goal goal = {.call = call};
    FshProgress *progress = fsh_session_progress(call->session);
    bool had_work = atomic_exchange(&progress->has_work_to_keep, true);
    bool has_shrunk = read_goal(call, &goal, error) && shrink_towards(call, &goal, error);
    progress->has_work_to_keep = had_work;
    g_free(goal.kind);
    g_clear_error(&goal.failure);
    return has_shrunk;
}
