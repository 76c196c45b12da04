/* Runs the scripts, then each -c, then the prompt. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "program/editor.h"
#include "program/options.h"
#include "program/prompt.h"
#include "session/default_arch.h"
#include "session/paste.h"
#include "session/script.h"
#include "session/state.h"
#include "session/user_files.h"

enum { ALL_HELD, STATEMENT_FAILED, BAD_USAGE };

static int G_GNUC_PRINTF(2, 3) complain(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("fsh: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

/* Arrays are refused before they are allocated. GLib ends the process when anything else finds no
 * memory, so that at least gets an error's form and status. */
static void take_fatal_message(const char *domain, GLogLevelFlags level, const char *message,
                               void *data)
{
    if (strstr(message, "failed to allocate"))
        _exit(complain(STATEMENT_FAILED, "out of memory; use a smaller fusion"));
    g_log_default_handler(domain, level, message, data);
}

static int status_of(bool has_held)
{
    return has_held ? ALL_HELD : STATEMENT_FAILED;
}

static bool goes_on(const FshSession *session, int status)
{
    return !session->has_quit && (status == ALL_HELD || session->console.keeps_going);
}

/* Stops early at a NUL byte, which is an error anyway, and at the limit. */
static bool read_line(GString *line)
{
    g_string_truncate(line, 0);
    for (int c = ' '; c && c != '\n' && line->len <= FSH_MAX_TEXT_BYTES && (c = getchar()) != EOF;)
        g_string_append_c(line, (char)c);
    return line->len > 0;
}

/* Answers each line as it arrives, so that another program can hold a conversation. */
static int run_standard_input(FshSession *session)
{
    g_autoptr(FshScript) script = fsh_script_new(session, "<stdin>");
    g_autoptr(GString) line = g_string_new(NULL);
    int status = ALL_HELD;
    while (goes_on(session, status) && read_line(line)) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = fsh_clean_text("standard input", line->str, line->len, &error);
        if (!text)
            return complain(STATEMENT_FAILED, "%s", error->message);
        status |= status_of(fsh_script_feed(script, text, NULL));
    }
    if (ferror(stdin))
        return complain(STATEMENT_FAILED, "cannot read standard input: %s", g_strerror(errno));
    return status | status_of(fsh_script_finish(script, NULL));
}

static bool is_for_import(const char *path, const char *text)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    return g_str_has_suffix(name, ".py") || g_str_has_suffix(name, ".cpp") ||
           (!g_str_has_suffix(name, ".fsh") && fsh_is_paste(text));
}

static int run_file(FshSession *session, const char *path)
{
    if (g_str_equal(path, "-"))
        return run_standard_input(session);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = fsh_read_user_text(session, path, &error);
    if (!text)
        return complain(STATEMENT_FAILED, "%s", error->message);
    return status_of(is_for_import(path, text) ? fsh_run_paste(session, path, text)
                                               : fsh_session_run_script(session, path, text, NULL));
}

static int run_statements(FshSession *session, const FshOptions *options, int status)
{
    g_autoptr(FshScript) script = fsh_script_new(session, "<command>");
    for (int i = 0; i < options->statements.count && goes_on(session, status); i++) {
        const char *given = options->statements.items[i];
        g_autofree char *text = fsh_clean_text("-c", given, strlen(given), NULL);
        status |= status_of(fsh_script_feed(script, text, NULL));
        status |= status_of(fsh_script_finish(script, NULL));
    }
    return status;
}

/* A misspelt -D must not pass for a run at other sizes. */
static int check_overrides(const FshSession *session)
{
    int status = ALL_HELD;
    GHashTableIter overrides;
    g_hash_table_iter_init(&overrides, session->overrides);
    for (void *name, *override; g_hash_table_iter_next(&overrides, &name, &override);)
        if (!((const FshOverride *) override)->was_used)
            status = complain(BAD_USAGE, "-D %s had no effect: no symbol has that name",
                              (const char *)name);
    return status;
}

/* A statement may write over a script before its turn comes, so all count as read from the start.
 */
static int check_scripts(FshSession *session, const FshOptions *options)
{
    fsh_remember_read(session, "/dev/stdin");
    FSH_EACH (path, options->scripts) {
        if (g_str_equal(path, "-"))
            continue;
        if (access(path, R_OK) != 0)
            return complain(BAD_USAGE, "cannot read %s: %s", path, g_strerror(errno));
        fsh_remember_read(session, path);
    }
    return ALL_HELD;
}

static FshProgress *interruptible;

static void take_interrupt(int number)
{
    if (interruptible->has_work_to_keep && !atomic_exchange(&interruptible->interrupted, true))
        return;
    signal(number, SIG_DFL);
    raise(number);
}

/* Without a prompt Ctrl-C ends fsh, but `shrink` first writes its best so far. */
static void catch_interrupt(FshSession *session)
{
    interruptible = fsh_session_progress(session);
    struct sigaction action = {.sa_handler = take_interrupt, .sa_flags = SA_RESTART};
    if (signal(SIGINT, SIG_IGN) != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
}

static int run(FshTerminal *terminal, const FshOptions *options)
{
    FshSession *session = terminal->session;
    int status = check_scripts(session, options);
    if (status != ALL_HELD)
        return status;
    bool has_work = options->scripts.count > 0 || options->statements.count > 0;
    bool reads_input = !has_work || options->wants_prompt;
    bool has_prompt = reads_input && isatty(STDIN_FILENO);
    if (has_prompt)
        fsh_editor_catch_signals(session);
    else
        catch_interrupt(session);
    for (int i = 0; i < options->scripts.count && goes_on(session, status); i++)
        status |= run_file(session, options->scripts.items[i]);
    status = run_statements(session, options, status);
    if (session->has_quit || !reads_input)
        return status == ALL_HELD ? check_overrides(session) : status;
    if (has_prompt) {
        fsh_run_prompt(terminal, !has_work);
        return status;
    }
    session->console.keeps_going |= options->wants_prompt;
    status |= run_standard_input(session);
    return status == ALL_HELD ? check_overrides(session) : status;
}

int main(int argc, char **argv)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      take_fatal_message, NULL);
    /* A file past `ulimit -f` is then an error, like one on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) session = fsh_session_new();
    fsh_follow_gpu(session);
    g_autoptr(GError) error = NULL;
    FshOptions options = {0};
    if (!fsh_parse_options(arena, argc, argv, session, &options, &error)) {
        complain(BAD_USAGE, "%s", error->message);
        fprintf(stderr, "%.*s\n", (int)strcspn(fsh_usage, "\n"), fsh_usage);
        return BAD_USAGE;
    }
    FshTerminal terminal;
    fsh_terminal_attach(&terminal, session);
    int status = ALL_HELD;
    if (options.wants_help)
        fsh_terminal_write(&terminal, fsh_usage, "");
    else if (options.wants_version)
        fsh_terminal_write(&terminal, PACKAGE_STRING "\n", "");
    else
        status = run(&terminal, &options);
    if (terminal.write_error)
        status = complain(STATEMENT_FAILED, "cannot write standard output: %s",
                          g_strerror(terminal.write_error));
    if (interruptible && signal(SIGINT, SIG_DFL) != SIG_IGN && interruptible->interrupted)
        raise(SIGINT);
    return status;
}
