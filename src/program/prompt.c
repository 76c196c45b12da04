#include "program/prompt.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "lang/reader.h"
#include "lang/text.h"
#include "program/editor.h"
#include "program/history.h"
#include "program/recovery.h"
#include "session/dispatch.h"
#include "session/paste.h"
#include "session/script.h"
#include "session/state.h"
#include "session/user_files.h"

typedef struct {
    FshTerminal *terminal;
    FshSession *session;
    FshScript *script;
    FshTypedLines *typed_lines;
    char *repeated; /* what an empty line runs, or NULL */
} Prompt;

static void read_start_up_file(FshSession *session)
{
    g_autofree char *path = g_build_filename(g_get_user_config_dir(), "fsh", "init.fsh", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = fsh_read_user_text(session, path, &error);
    if (text)
        fsh_session_run_script(session, path, text, NULL);
    else
        fprintf(stderr, "fsh: error: %s\n", error->message);
    session->start = session->journal.history.head;
    fsh_session_move(session, (FshHistory){.head = session->start});
}

static void offer_lost_work(const char *folder, FshTypedLines *typed_lines)
{
    g_auto(GStrv) paths = fsh_claim_lost_work(folder);
    for (char **path = paths; *path; path++) {
        g_autofree char *word = fsh_quote_word(*path);
        g_autofree char *statement = g_strconcat("source ", word, NULL);
        fprintf(
            stderr,
            "An earlier fsh ended without `quit`. To bring its work back (or press Up):\n  %s\n",
            statement);
        fsh_typed_lines_add(typed_lines, statement);
    }
}

/* The last statement that the line completes, or NULL. */
static const FshStatement *last_statement(FshArena *arena, const char *line)
{
    g_autoptr(FshReader) reader = fsh_reader_new();
    g_autofree char *valid = g_utf8_make_valid(line, strchrnul(line, '\n') - line);
    FshStatementTextList texts = fsh_reader_feed(reader, arena, valid, 1);
    if (texts.count == 0)
        texts = fsh_reader_finish(reader, arena);
    return texts.count == 0
               ? NULL
               : fsh_parse_statement(arena, FSH_LAST(texts).text, FSH_LAST(texts).position, NULL);
}

static const FshCommand *command_of(const FshStatement *statement)
{
    return statement && !statement->expression ? fsh_find_command(statement->words.items[0].text)
                                               : NULL;
}

/* Whether the line could open something of nvFuser's rather than of fsh's own. */
static bool looks_foreign(const char *line)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshStatement *statement = last_statement(arena, line);
    const FshCommand *command = command_of(statement);
    if (command && g_str_equal(command->name, "import") && statement->words.count > 1)
        return !g_file_test(statement->words.items[1].text, G_FILE_TEST_EXISTS);
    line += strspn(line, " \t");
    return !command && !(statement && statement->expression) && !strchr("#\n", *line);
}

static void remember(Prompt *prompt, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_clear_pointer(&prompt->repeated, g_free);
    for (char **line = lines; *line && line[1]; line++) {
        fsh_typed_lines_add(prompt->typed_lines, *line);
        g_autoptr(FshArena) arena = fsh_arena_new();
        const FshStatement *statement = line[2] ? NULL : last_statement(arena, *line);
        if (command_of(statement) && command_of(statement)->repeats)
            prompt->repeated = g_strdup(statement->text);
    }
}

static void run_input(Prompt *prompt, const GString *typed)
{
    g_autofree char *text = fsh_clean_text("the line", typed->str, typed->len, NULL);
    bool is_open = fsh_script_is_open(prompt->script);
    bool has_many_lines = strchr(text, '\n') != strrchr(text, '\n');
    fsh_terminal_refresh(prompt->terminal);
    if (!is_open && has_many_lines && fsh_is_paste(text)) {
        fsh_run_paste(prompt->session, "<paste>", text);
        return;
    }
    if (is_open || text[strspn(text, " \t\n")])
        remember(prompt, text);
    bool repeats = !is_open && prompt->repeated && !text[strspn(text, " \t\n")];
    if (fsh_script_feed(prompt->script, repeats ? prompt->repeated : text, NULL))
        return;
    g_clear_pointer(&prompt->repeated, g_free);
    if (has_many_lines && !prompt->session->console.keeps_going)
        fputs("note: the paste ran as far as this error\n", stderr);
}

static char *prompt_text(const Prompt *prompt)
{
    const FshSlotValue *mode = fsh_session_mode(prompt->session);
    if (fsh_script_is_open(prompt->script))
        return g_strdup("...> ");
    return mode ? g_strdup_printf("fsh (%s)> ", mode->mode) : g_strdup("fsh> ");
}

static void take_turn(Prompt *prompt)
{
    g_autofree char *text = prompt_text(prompt);
    g_autoptr(GString) typed = g_string_new(NULL);
    FshReadResult result = fsh_editor_read(text, typed);
    if (result != FSH_READ_LINE) {
        bool was_open = fsh_script_is_open(prompt->script);
        fsh_script_cancel(prompt->script);
        if (result == FSH_READ_ENDED)
            fputs("quit\n", stderr);
        if (result == FSH_READ_ENDED && !was_open)
            fsh_script_feed(prompt->script, "quit", NULL);
        return;
    }
    if (!fsh_script_is_open(prompt->script) && fsh_editor_has_input() && looks_foreign(typed->str))
        fsh_editor_read_burst(typed);
    run_input(prompt, typed);
}

void fsh_run_prompt(FshTerminal *terminal, bool is_first)
{
    FshSession *session = terminal->session;
    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "fsh", NULL);
    g_autofree char *history = g_build_filename(folder, "history", NULL);
    g_mkdir_with_parents(folder, 0700);
    fsh_editor_start(session);
    g_autoptr(FshTypedLines) typed_lines = fsh_typed_lines_open(history);
    if (is_first) {
        fputs(PACKAGE_STRING ". `help` lists the commands, Tab completes, Ctrl-D leaves.\n",
              stderr);
        read_start_up_file(session);
    }
    offer_lost_work(folder, typed_lines);

    g_autoptr(FshScript) script = fsh_script_new(session, "<prompt>");
    Prompt prompt = {terminal, session, script, typed_lines, NULL};
    FshRecovery *recovery = fsh_recovery_new(session, folder);
    session->console.is_interactive = true;
    while (!session->has_quit) {
        take_turn(&prompt);
        g_autoptr(GError) error = NULL;
        if (!fsh_recovery_update(recovery, &error))
            fprintf(stderr, "note: %s, so a crash would lose this work; `save` keeps it\n",
                    error->message);
    }
    fsh_recovery_free(recovery, isatty(STDIN_FILENO) && !terminal->write_error);
    fsh_editor_stop();
    g_free(prompt.repeated);
}
