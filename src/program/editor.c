#include "program/editor.h"

#include <errno.h>
#include <poll.h>
#include <readline/readline.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "commands/completion.h"

enum { PAUSE_MILLISECONDS = 100 };

static struct {
    FshSession *session;
    FshProgress *progress;
    volatile sig_atomic_t was_resized;
    volatile sig_atomic_t was_resumed;
    bool has_line;
    char *line;     /* NULL at the end of input */
    GString *shown; /* the start of the line, which Readline no longer holds */
    FshArena *arena;
    FshCompletions completions;
} editor;

static void take_signal(int number)
{
    if (number == SIGINT)
        editor.progress->interrupted = true;
    else if (number == SIGCONT)
        editor.was_resumed = true;
    else
        editor.was_resized = true;
}

/* Readline asks this first, so the completions are worked out here. */
static char *choose_word_breaks(void)
{
    static char in_paths[] = " \t\n;";
    static char elsewhere[] = " \t\n;(,=+-*/%<>&|~^@";
    fsh_arena_free(editor.arena);
    editor.arena = fsh_arena_new();
    const char *line = fsh_arena_printf(editor.arena, "%.*s", rl_point, rl_line_buffer);
    editor.completions = fsh_complete(editor.arena, editor.session, line);
    return editor.completions.wants_files ? in_paths : elsewhere;
}

static char *next_completion(const char *text, int index)
{
    const FshCompletions *found = &editor.completions;
    int start = rl_point - (int)strlen(text);
    static int next;
    next = index == 0 ? 0 : next + 1;
    if (next >= found->words.count)
        return NULL;
    /* Readline's word may start before or after ours. */
    g_autofree char *line =
        g_strdup_printf("%.*s%s", found->start, rl_line_buffer, found->words.items[next]);
    rl_completion_suppress_append =
        found->is_in_expression || strchr("([=", line[strlen(line) - 1]);
    return strdup(line + start);
}

static char **complete(const char *text, int start G_GNUC_UNUSED, int end G_GNUC_UNUSED)
{
    rl_attempted_completion_over = !editor.completions.wants_files;
    return rl_completion_matches(text, next_completion);
}

static bool is_taller_than_window(const char *text)
{
    int rows;
    int columns;
    rl_get_screen_size(&rows, &columns);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        rows -= 1 + (int)(strlen(rl_prompt) + strlen(*line)) / MAX(columns, 1);
    return rows <= 0;
}

/* Readline cannot draw what has scrolled away, so such a paste is printed once and set aside. Its
 * last line stays for editing, and Enter runs all of it. */
static int take_paste(int count, int key)
{
    int status = rl_bracketed_paste_begin(count, key);
    if (!is_taller_than_window(rl_line_buffer))
        return status;
    const char *last = strrchr(rl_line_buffer, '\n');
    int length =
        last && !is_taller_than_window(last + 1) ? (int)(last + 1 - rl_line_buffer) : rl_end;
    g_string_append_len(editor.shown, rl_line_buffer, length);
    g_autofree char *echo = g_strndup(rl_line_buffer, length);
    for (char *at = echo; *at; at++)
        *at = g_ascii_iscntrl(*at) && !strchr("\n\t", *at) ? '?' : *at;
    rl_clear_visible_line();
    fprintf(rl_outstream, "%s%s%s", rl_prompt, echo, echo[length - 1] == '\n' ? "" : "\n");
    rl_deactivate_mark();
    rl_delete_text(0, length);
    rl_free_undo_list();
    rl_point = rl_end;
    rl_mark = 0;
    rl_set_prompt("");
    rl_on_new_line();
    return status;
}

void fsh_editor_catch_signals(FshSession *session)
{
    editor.progress = fsh_session_progress(session);
    struct sigaction action = {.sa_handler = take_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGWINCH, &action, NULL);
    sigaction(SIGCONT, &action, NULL);
}

void fsh_editor_start(FshSession *session)
{
    editor.session = session;
    rl_readline_name = "fsh"; /* for `$if fsh` in ~/.inputrc */
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    rl_catch_sigwinch = false;
    rl_change_environment = false;
    rl_completion_word_break_hook = choose_word_breaks;
    rl_attempted_completion_function = complete;
    rl_bind_keyseq_in_map("\033[200~", take_paste, emacs_standard_keymap);
    rl_bind_keyseq_in_map("\033[200~", take_paste, vi_insertion_keymap);
    rl_completer_quote_characters = "\"'";
    rl_filename_quote_characters = " #;()[]";
}

void fsh_editor_stop(void)
{
    signal(SIGINT, SIG_DFL);
    signal(SIGWINCH, SIG_DFL);
    signal(SIGCONT, SIG_DFL);
    g_clear_pointer(&editor.arena, fsh_arena_free);
}

static bool has_input_within(int milliseconds)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, milliseconds) > 0 && input.revents == POLLIN;
}

bool fsh_editor_has_input(void)
{
    return has_input_within(0);
}

/* After Ctrl-Z and `fg`, the terminal is as the user's shell left it. */
static void take_terminal_back(void)
{
    rl_deprep_term_function();
    rl_prep_term_function(true);
    rl_reset_screen_size();
    rl_forced_update_display();
}

/* False on Ctrl-C. Signals arrive only inside ppoll, so that none slips in before it. */
static bool wait_for_key(void)
{
    sigset_t ours;
    sigset_t before;
    sigemptyset(&ours);
    sigaddset(&ours, SIGINT);
    sigaddset(&ours, SIGWINCH);
    sigaddset(&ours, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &ours, &before);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    do {
        if (editor.was_resized)
            rl_resize_terminal();
        if (editor.was_resumed)
            take_terminal_back();
        editor.was_resized = editor.was_resumed = false;
    } while (!editor.progress->interrupted && ppoll(&input, 1, NULL, &before) < 0 &&
             errno == EINTR);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !editor.progress->interrupted;
}

static void take_line(char *line)
{
    editor.line = line;
    editor.has_line = true;
    rl_callback_handler_remove();
}

static void abandon_line(void)
{
    rl_free_line_state();
    rl_callback_sigcleanup();
    rl_point = rl_end;
    rl_redisplay();
    fputs("^C\n", rl_outstream);
    rl_callback_handler_remove();
}

FshReadResult fsh_editor_read(const char *prompt, GString *text)
{
    editor.progress->interrupted = false;
    editor.has_line = false;
    g_autoptr(GString) shown = editor.shown = g_string_new(NULL);
    if (editor.was_resized || editor.was_resumed)
        rl_reset_screen_size();
    editor.was_resized = editor.was_resumed = false;
#if RL_READLINE_VERSION >= 0x0802
    /* Ctrl-D in the debugger leaves this set, which puts an empty line after every later one. */
    rl_eof_found = false;
#endif
    rl_callback_handler_install(prompt, take_line);
    while (!editor.has_line) {
        if (!wait_for_key()) {
            abandon_line();
            return FSH_READ_CANCELLED;
        }
        rl_callback_read_char();
    }
    if (!editor.line)
        return FSH_READ_ENDED;
    g_string_append_printf(text, "%s%s\n", shown->str, editor.line);
    free(editor.line);
    return FSH_READ_LINE;
}

void fsh_editor_read_burst(GString *text)
{
    rl_inhibit_completion = true;
    do {
        /* Between lines the terminal holds back one that has no end yet. */
        rl_prep_term_function(true);
    } while (has_input_within(PAUSE_MILLISECONDS) && fsh_editor_read("", text) == FSH_READ_LINE);
    rl_deprep_term_function();
    rl_inhibit_completion = false;
}
