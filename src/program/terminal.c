#include "program/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/state.h"

enum { FIRST_PROGRESS_MICROSECONDS = 500000, PROGRESS_MICROSECONDS = 100000 };

static bool can_draw_on(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* The simulator's threads may call this at the same time. */
static void show_progress(void *data, double fraction)
{
    FshTerminal *terminal = data;
    if (!g_mutex_trylock(&terminal->progress_lock))
        return;
    gint64 now = g_get_monotonic_time();
    if (now >= terminal->next_progress_time) {
        fprintf(stderr, "\r%3.0f%%  Ctrl-C stops it", 100 * fraction);
        terminal->next_progress_time = now + PROGRESS_MICROSECONDS;
        terminal->shows_progress = true;
    }
    g_mutex_unlock(&terminal->progress_lock);
}

void fsh_terminal_refresh(FshTerminal *terminal)
{
    struct winsize size = {0};
    if (terminal->is_terminal)
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    fsh_session_console(terminal->session)->width = size.ws_col;
    terminal->height = size.ws_row;
    terminal->next_progress_time = g_get_monotonic_time() + FIRST_PROGRESS_MICROSECONDS;
}

static bool overflows_screen(const FshTerminal *terminal, const char *text)
{
    int lines = 1; /* the prompt's */
    for (; lines <= terminal->height && (text = strchr(text, '\n')); text++)
        lines++;
    return terminal->height > 0 && lines > terminal->height;
}

/* False if there is no pager to show the text. */
static bool page(const char *text)
{
    const char *pager = g_getenv("FSH_PAGER") ? g_getenv("FSH_PAGER") : g_getenv("PAGER");
    g_autofree char *less = pager ? NULL : g_find_program_in_path("less");
    if (pager ? !*pager : !less)
        return false;
    /* Pass colours on, and leave the text on the screen afterwards. */
    g_autofree char *command =
        g_strconcat("export LESS=\"${LESS-FRX}\"; ", pager ? pager : "less -R", NULL);
    FILE *pipe = popen(command, "w");
    if (!pipe)
        return false;
    sighandler_t before = signal(SIGPIPE, SIG_IGN);
    fputs(text, pipe);
    int status = pclose(pipe);
    signal(SIGPIPE, before);
    const int command_not_found = 127;
    return !WIFEXITED(status) || WEXITSTATUS(status) != command_not_found;
}

void fsh_terminal_write(void *data, const char *answer, const char *remarks)
{
    FshTerminal *terminal = data;
    const FshConsole *console = fsh_session_console(terminal->session);
    if (terminal->shows_progress)
        fputs("\r\033[K", stderr);
    terminal->shows_progress = false;
    bool wants_pager = fsh_session_is_interactive(terminal->session) && !terminal->session->frame &&
                       !console->wants_json && overflows_screen(terminal, answer) &&
                       can_draw_on(STDOUT_FILENO);
    if (*answer && !(wants_pager && page(answer)) &&
        (fputs(answer, stdout) == EOF || fflush(stdout) == EOF)) {
        terminal->write_error = errno;
        terminal->session->has_quit = true;
    }
    if (*remarks)
        fputs(remarks, stderr);
    terminal->next_progress_time = g_get_monotonic_time() + FIRST_PROGRESS_MICROSECONDS;
}

void fsh_terminal_attach(FshTerminal *terminal, FshSession *session)
{
    *terminal = (FshTerminal){.session = session, .is_terminal = isatty(STDOUT_FILENO)};
    FshConsole *console = fsh_session_console(session);
    const char *no_colour = g_getenv("NO_COLOR");
    console->wants_colour = !console->wants_json && !(no_colour && *no_colour) &&
                            can_draw_on(STDOUT_FILENO) && can_draw_on(STDERR_FILENO);
    console->write = fsh_terminal_write;
    console->data = terminal;
    if (can_draw_on(STDERR_FILENO)) {
        fsh_session_progress(session)->report = show_progress;
        fsh_session_progress(session)->data = terminal;
    }
    fsh_terminal_refresh(terminal);
}
