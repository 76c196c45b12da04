/* The child's report and its standard error go to files that live in memory. */
#include "child.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char *read_and_close(int file)
{
    off_t size = MAX(lseek(file, 0, SEEK_END), 0);
    char *text = g_malloc0((size_t)size + 1);
    if (pread(file, text, (size_t)size, 0) < 0)
        *text = '\0';
    close(file);
    return text;
}

static char *describe_death(int status, const char *complaints)
{
    static const char *const marks[] = {"SUMMARY: ", "runtime error", "ERROR"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *line = strstr(complaints, marks[i]);
        if (line && g_str_has_prefix(line, "ERROR **: ") && strchr(line + 10, ' '))
            line = strchr(line + 10, ' ') + 1; /* past GLib's time of day */
        if (line)
            return g_strndup(line, strcspn(line, "\n"));
    }
    return WIFSIGNALED(status) ? g_strdup(g_strsignal(WTERMSIG(status)))
                               : g_strdup_printf("exit status %d", WEXITSTATUS(status));
}

FshChildResult fsh_run_in_child(void (*work)(void *data, FILE *report), void *data, int seconds)
{
    int report = memfd_create("report", 0);
    int complaints = memfd_create("complaints", 0);
    fflush(NULL);
    pid_t child = report < 0 || complaints < 0 ? -1 : fork();
    if (child < 0)
        g_error("cannot start a child process");
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){(rlim_t)seconds, (rlim_t)seconds + 1});
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(complaints, STDOUT_FILENO);
        dup2(complaints, STDERR_FILENO);
        FILE *stream = fdopen(report, "w");
        work(data, stream);
        _exit(fclose(stream) != 0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    g_autofree char *text = read_and_close(complaints);
    return (FshChildResult){read_and_close(report), status ? describe_death(status, text) : NULL};
}

void fsh_child_result_clear(FshChildResult *result)
{
    g_free(result->report);
    g_free(result->death);
}
