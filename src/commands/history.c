/* The commands that move through the journal, write it out and read scripts into it. */
#include "base/stream.h"
#include "commands/output_file.h"
#include "session/arguments.h"
#include "session/saved.h"
#include "session/script.h"
#include "session/state.h"
#include "session/user_files.h"
#include "view/table.h"

static void report_length(FshCall *call)
{
    fsh_reply_set(call->reply, "statements", json_integer(fsh_journal_length(call->session)));
}

static bool walk_history(FshCall *call, bool goes_back, GError **error)
{
    int64_t count = 1;
    if (call->count > 0 && !fsh_integer_argument(call, 0, &count, error))
        return false;
    if (count < 1)
        return fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                           "the number of steps is 1 or more");
    FshJournal *journal = &call->session->journal;
    const FshUndoPoint *first = goes_back ? journal->history.undo : journal->history.redo;
    int available = 0;
    for (const FshUndoPoint *step = first; step && available < count; step = step->next)
        available++;
    if (available == 0)
        return fsh_fail(error, FSH_ERROR_USAGE, "nothing to %s", call->command->name);
    if (available < count)
        return fsh_fail(error, FSH_ERROR_USAGE, "only %s to %s",
                        fsh_count_text(call->arena, available, "step"), call->command->name);

    json_t *steps = json_array();
    for (const FshUndoPoint *step = first; count-- > 0; step = step->next) {
        fsh_say(call->reply, "%s: %s", goes_back ? "undid" : "redid", step->text);
        json_array_append_new(steps, json_string(step->text));
        fsh_session_move(call->session,
                         goes_back ? fsh_journal_undone(journal) : fsh_journal_redone(journal));
    }
    fsh_reply_set(call->reply, "steps", steps);
    report_length(call);
    return true;
}

static bool run_undo(FshCall *call, GError **error)
{
    return walk_history(call, true, error);
}

static bool run_redo(FshCall *call, GError **error)
{
    return walk_history(call, false, error);
}

static bool run_history(FshCall *call, GError **error)
{
    int length = fsh_journal_length(call->session);
    int64_t count = length;
    if (call->count > 0 && !fsh_integer_argument(call, 0, &count, error))
        return false;
    json_t *entries = json_array();
    for (int i = length - (int)CLAMP(count, 0, length); i < length; i++) {
        const FshOrigin *entry = fsh_journal_entry(call->session, i);
        fsh_say(call->reply, "%4d  %s", i + 1, entry->text);
        json_array_append_new(entries, json_pack("{ss ss si}", "text", entry->text, "file",
                                                 entry->file, "line", entry->line));
    }
    if (length == 0)
        fsh_say(call->reply, "nothing has been defined yet");
    fsh_reply_set(call->reply, "journal", entries);
    return true;
}

static bool run_save(FshCall *call, GError **error)
{
    const char *path = call->words[0].text;
    if (!fsh_check_file_word(call, 0, FSH_FILE_SCRIPT, error))
        return false;
    g_autofree char *script = fsh_saved_script(call->session, path, call->reply);
    if (!fsh_write_file_word(call, 0, script, strlen(script), error))
        return false;
    const char *count = fsh_count_text(call->arena, fsh_journal_length(call->session), "statement");
    if (!fsh_is_standard_output(path))
        fsh_say(call->reply, "wrote %s to %s", count, path);
    fsh_reply_set(call->reply, "file", json_string(path));
    report_length(call);
    return true;
}

static bool run_source(FshCall *call, GError **error)
{
    FshSession *session = call->session;
    const FshWord *path = &call->words[0];
    if (session->source_depth >= FSH_MAX_SOURCE_DEPTH)
        return fsh_fail(error, FSH_ERROR_LIMIT,
                        "`source` nests past the limit of %d files; does %s source itself?",
                        FSH_MAX_SOURCE_DEPTH, path->text);
    g_autofree char *text = fsh_read_user_text(session, path->text, error);
    if (!text)
        return fsh_locate_error(error, path->position);
    session->source_depth++;
    bool has_held = fsh_session_run_script(session, path->text, text, error);
    session->source_depth--;
    fsh_reply_set(call->reply, "file", json_string(path->text));
    return has_held;
}

static void jump_to(FshCall *call, const FshEntry *head)
{
    FshHistory history = call->session->journal.history;
    history.head = head;
    fsh_session_move(call->session, history);
    call->session->frame->is_step = true;
    report_length(call);
}

static bool run_reset(FshCall *call, GError **error G_GNUC_UNUSED)
{
    jump_to(call, call->session->start);
    return true;
}

static bool run_checkpoint(FshCall *call, GError **error G_GNUC_UNUSED)
{
    FshSession *session = call->session;
    if (call->count > 0) {
        const char *name = call->words[0].text;
        if (!g_hash_table_insert(session->checkpoints, g_strdup(name),
                                 (void *)session->journal.history.head))
            fsh_note(call->reply, "checkpoint %s has moved here", name);
        fsh_reply_set(call->reply, "name", json_string(name));
        report_length(call);
        return true;
    }
    json_t *json = json_object();
    FshTable *table = fsh_table_new(call->reply, "checkpoint", "statements", "the last", NULL);
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(session->checkpoints), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next) {
        const FshEntry *head = g_hash_table_lookup(session->checkpoints, name->data);
        int length = head ? head->length : 0;
        fsh_table_row(table, name->data, fsh_integer_text(call->arena, length),
                      head ? head->origin.text : "");
        json_object_set_new(json, name->data, json_integer(length));
    }
    if (names)
        fsh_table_print(table);
    else
        fsh_say(call->reply, "no checkpoints; `checkpoint NAME` makes one");
    fsh_reply_set(call->reply, "checkpoints", json);
    return true;
}

static bool run_restore(FshCall *call, GError **error)
{
    const FshEntry *head;
    if (!fsh_find_checkpoint(call->session, call->words[0].text, &head, error))
        return fsh_locate_error(error, call->words[0].position);
    jump_to(call, head);
    return true;
}

#define DEFINITION "input T0 f32[128]\nT1 = exp(T0)\noutput T1\n"

static const FshCommand commands[] = {
    {"undo", "[STEPS]", run_undo, .summary = "take back the last change",
     .details = "All that one `auto`, `import`, `source`, `reset` or `restore` did is one step.",
     .example = DEFINITION "split T1 0 32\nundo\nassert extent(T1[0]) == 128\n"},
    {"redo", "[STEPS]", run_redo, .summary = "make the change that `undo` took back",
     .example = DEFINITION "split T1 0 32\nundo\nredo\nassert extent(T1[0]) == 4\n"},
    {"history", "[COUNT]", run_history,
     .summary = "list the statements that made the present state, or the last few",
     .example = DEFINITION "history\n"},
    {"checkpoint", "[NAME]", run_checkpoint,
     .summary = "name the present state, for `restore` and `diff`; or list the names",
     .example = DEFINITION "checkpoint plain\nsplit T1 0 32\ncheckpoint\n"},
    {"restore", "CHECKPOINT", run_restore, .summary = "go to the state of a checkpoint",
     .example = DEFINITION
     "checkpoint plain\nsplit T1 0 32\nrestore plain\nassert extent(T1[0]) == 128\n"},
    {"reset", "", run_reset, .summary = "start again with no tensors and the first settings",
     .details = "Checkpoints stay, and `undo` brings everything back.",
     .example = DEFINITION "reset\ninput T0 f16[4, 4]\n"},
    {"save", "FILE.fsh", run_save, .summary = "write a script that makes the present state",
     .details =
         "It holds the statements that `history` lists. `auto`, `import` and `source` appear "
         "as the statements that they ran. A `load` names its file, which has to stay. "
         "If FILE is one that the session has read, the original is kept as FILE.orig.",
     .example = DEFINITION "save work.fsh\n"},
    {"source", "FILE.fsh", run_source, .summary = "run a script",
     .details = "If one of its statements fails, all of them are taken back.",
     .example = DEFINITION "save work.fsh\nreset\nsource work.fsh\nassert extent(T1[0]) == 128\n"},
    {0},
};

const FshCommandFamily fsh_history_commands = {"Going back, saving and loading", commands};
