#include "program/terminal.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/state.h"

enum { FIRST_PROGRESS_MICROSECONDS = 500000, PROGRESS_MICROSECONDS = 100000 };
/* Where nothing can be drawn over, a job says one line, once it has lasted and will last so long.
 */
enum { LONG_JOB_SECONDS = 5 };

static bool can_draw_on(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void begin_job(FshTerminal *terminal)
{
    terminal->job = (FshJobClock){.started = g_get_monotonic_time()};
    terminal->job.next_report = terminal->job.started + FIRST_PROGRESS_MICROSECONDS;
}

static void describe_job(void *data, const char *size)
{
    FshTerminal *terminal = data;
    g_mutex_lock(&terminal->progress_lock);
    g_strlcpy(terminal->job.size, size, sizeof terminal->job.size);
    terminal->job.first_report = 0;
    g_mutex_unlock(&terminal->progress_lock);
}

static char *duration_text(double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"days", 86400}, {"hours", 3600}, {"min", 60}, {"s", 1}};
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && seconds < 2 * units[unit].seconds)
        unit++;
    return g_strdup_printf("%.0f %s", ceil(seconds / units[unit].seconds), units[unit].name);
}

/* A negative fraction is a wait whose end is not known. */
static void draw_progress(FshTerminal *terminal, gint64 now, double fraction)
{
    FshJobClock *job = &terminal->job;
    double left = (double)(now - job->first_report) / G_USEC_PER_SEC * (1 - fraction) /
                  (fraction - job->first_fraction);
    g_autofree char *duration = fraction > job->first_fraction ? duration_text(left) : NULL;
    g_autofree char *line =
        fraction < 0 ? g_strdup(job->size)
                     : g_strdup_printf("%.0f%%%s%s%s%s%s", floor(100 * fraction),
                                       *job->size ? " of " : "", job->size, duration ? ", " : "",
                                       duration ? duration : "", duration ? " left" : "");
    if (can_draw_on(STDERR_FILENO)) {
        /* A line that wraps cannot be drawn over. */
        int width = fsh_session_console(terminal->session)->width;
        g_autofree char *whole = g_strconcat(line, ". Ctrl-C stops it", NULL);
        fprintf(stderr, "\r%.*s\033[K", width > 0 ? width - 1 : G_MAXINT, whole);
        terminal->shows_progress = true;
    } else if (duration && left > LONG_JOB_SECONDS &&
               now - job->started > (gint64)LONG_JOB_SECONDS * G_USEC_PER_SEC) {
        fprintf(stderr, "note: a long run: %s\n", line);
        job->next_report = G_MAXINT64;
    }
}

/* The simulator's threads may call this at the same time. */
static void show_progress(void *data, double fraction)
{
    FshTerminal *terminal = data;
    if (!g_mutex_trylock(&terminal->progress_lock))
        return;
    FshJobClock *job = &terminal->job;
    gint64 now = g_get_monotonic_time();
    if (!job->first_report || fraction < job->first_fraction) {
        job->first_report = now;
        job->first_fraction = fraction;
    }
    if (now >= job->next_report) {
        job->next_report = now + PROGRESS_MICROSECONDS;
        draw_progress(terminal, now, fraction);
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
    begin_job(terminal);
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
    begin_job(terminal);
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
    FshProgress *progress = fsh_session_progress(session);
    progress->report = show_progress;
    progress->describe = describe_job;
    progress->data = terminal;
    fsh_terminal_refresh(terminal);
}
