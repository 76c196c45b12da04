#include "search/command.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* A candidate may hang where the original did not. */
enum { TIMES_THE_FIRST_RUN = 10, SPARE_MICROSECONDS = 10000000, MICROSECONDS_BETWEEN_LOOKS = 2000 };
enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, WORDS_IN_A_KIND = 12, MOST_BYTES_READ = 1 << 20 };

struct FshUserCommand {
    const char *text;
    const char *script;
    const char *folder;
    const char *candidate;
    const char *output;
    int64_t patience; /* 0 before the first run */
};

/* The name reaches the shell as $1, so that nothing in it is ever read as a command. */
static char *with_parameter(const char *text)
{
    GString *script = g_string_new(NULL);
    for (char quote = 0; *text; text++) {
        if (g_str_has_prefix(text, "{}")) {
            g_string_append(script, quote == '"' ? "${1}" : quote ? "'\"$1\"'" : "\"$1\"");
            text++;
            continue;
        }
        if (*text == '\\' && quote != '\'' && text[1])
            g_string_append_c(script, *text++);
        else if (quote ? *text == quote : *text == '"' || *text == '\'')
            quote = (char)(quote ? 0 : *text);
        g_string_append_c(script, *text);
    }
    return g_string_free(script, false);
}

static void remove_files(void *data)
{
    FshUserCommand *command = data;
    g_unlink(command->candidate);
    g_unlink(command->output);
    g_rmdir(command->folder);
    g_free((void *)command->script);
    g_free((void *)command->folder);
    g_free((void *)command->candidate);
    g_free((void *)command->output);
    g_free(command);
}

FshUserCommand *fsh_user_command_new(FshArena *arena, const char *text, const char *path,
                                     GError **error)
{
    if (!strstr(text, "{}"))
        return fsh_fail_null(
            error, FSH_ERROR_USAGE,
            "the command needs {} where the file goes, as in command=\"python {}\"");
    g_autoptr(GError) cause = NULL;
    char *folder = g_dir_make_tmp("fsh-shrink-XXXXXX", &cause);
    if (!folder)
        return fsh_fail_null(error, FSH_ERROR_FILE, "%s", cause->message);
    const char *suffix = g_str_has_suffix(path, ".py")    ? "py"
                         : g_str_has_suffix(path, ".cpp") ? "cpp"
                                                          : "fsh";
    FshUserCommand command = {text,
                              with_parameter(text),
                              folder,
                              g_strdup_printf("%s/candidate.%s", folder, suffix),
                              g_strdup_printf("%s/output", folder),
                              0};
    return fsh_arena_adopt(arena, g_memdup2(&command, sizeof command), remove_files);
}

const char *fsh_candidate_path(const FshUserCommand *command)
{
    return command->candidate;
}

static void lead_a_group(void *data G_GNUC_UNUSED)
{
    setpgid(0, 0);
}

/* Ends it, and all that it has started, on Ctrl-C or when its time is up. */
static bool await_end(const FshUserCommand *command, GPid child, const FshProgress *progress,
                      int *status, GError **error)
{
    int64_t deadline = command->patience ? g_get_monotonic_time() + command->patience : INT64_MAX;
    siginfo_t ended = {0};
    while (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid &&
           fsh_keep_going(progress, NULL) && g_get_monotonic_time() < deadline)
        g_usleep(MICROSECONDS_BETWEEN_LOOKS);
    kill(-child, SIGKILL);
    bool is_known = waitpid(child, status, 0) == child;
    return fsh_keep_going(progress, error) &&
           ((is_known && ended.si_pid) ||
            fsh_fail(error, FSH_ERROR_LIMIT, "the command did not end"));
}

/* Python's last exception, or else the last line that speaks of an error, or else nothing. */
static char *telling_line(int output)
{
    g_autofree char *bytes = g_malloc(MOST_BYTES_READ);
    ssize_t size =
        pread(output, bytes, MOST_BYTES_READ, MAX(lseek(output, 0, SEEK_END) - MOST_BYTES_READ, 0));
    g_autofree char *text = g_utf8_make_valid(bytes, MAX(size, 0));
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    const char *exception = NULL;
    const char *complaint = "";
    bool is_in_traceback = false;
    for (char **line = lines; *line; line++) {
        if (is_in_traceback && g_ascii_isalpha(**line))
            exception = *line;
        is_in_traceback =
            g_str_has_prefix(*line, "Traceback (") || (is_in_traceback && exception != *line);
        complaint = strcasestr(*line, "error:") ? *line : complaint;
    }
    return g_strstrip(g_strdup(exception ? exception : complaint));
}

/* Its plain words, and the place of an assertion in C++. Names and numbers change as it shrinks. */
static char *kind_of(const char *ending, const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, " ,", 0);
    GString *kind = g_string_new(ending);
    for (int i = 0, count = 0; words[i] && count < WORDS_IN_A_KIND; i++) {
        if (!strstr(words[i], "fsh-shrink-") &&
            g_regex_match_simple("^([A-Za-z][a-z]+([A-Z][a-z]+)*:?|\\S+\\.(cpp|h|cu)\"?:\\d+)$",
                                 words[i], 0, 0))
            g_string_append_printf(kind, "%s %s", count++ ? "" : ":", words[i]);
    }
    return g_string_free(kind, false);
}

static bool judge_ending(const FshUserCommand *command, int status, int output, char **kind,
                         GError **error)
{
    if (status == 0)
        return true;
    g_autofree char *line = telling_line(output);
    g_autofree char *ending = WIFEXITED(status)
                                  ? g_strdup_printf("exit status %d", WEXITSTATUS(status))
                                  : g_strdup(g_strsignal(WTERMSIG(status)));
    if (WIFEXITED(status) &&
        (WEXITSTATUS(status) == CANNOT_EXECUTE || WEXITSTATUS(status) == NOT_FOUND))
        return fsh_fail(error, FSH_ERROR_USAGE, "the shell cannot find or start a program of `%s`",
                        command->text);
    *kind = kind_of(ending, line);
    return fsh_fail(error, FSH_ERROR_ASSERTION, "%s%s%s", ending, *line ? ": " : "", line);
}

bool fsh_run_user_command(FshUserCommand *command, const FshProgress *progress, char **kind,
                          GError **error)
{
    int output = g_open(command->output, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output < 0)
        return fsh_fail(error, FSH_ERROR_FILE, "cannot write %s: %s", command->output,
                        g_strerror(errno));
    const char *words[] = {"/bin/sh", "-c", command->script, "sh", command->candidate, NULL};
    int64_t start = g_get_monotonic_time();
    g_autoptr(GError) cause = NULL;
    GPid child = 0;
    int status = 0;
    bool has_passed =
        (g_spawn_async_with_fds(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, lead_a_group,
                                NULL, &child, -1, output, output, &cause) ||
         fsh_fail(error, FSH_ERROR_FILE, "%s", cause->message)) &&
        await_end(command, child, progress, &status, error) &&
        judge_ending(command, status, output, kind, error);
    if (!command->patience)
        command->patience =
            TIMES_THE_FIRST_RUN * (g_get_monotonic_time() - start) + SPARE_MICROSECONDS;
    close(output);
    g_unlink(command->candidate);
    return has_passed;
}
