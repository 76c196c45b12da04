#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stream.h"

enum { FIRST_FILE = FSH_PROCESS_SOCKET + 1, MILLISECONDS_BETWEEN_LOOKS = 50 };

char *fsh_process_file_path(int index)
{
    return g_strdup_printf("/proc/self/fd/%d", FIRST_FILE + index);
}

/* Where the host has closed a standard stream, a new descriptor would take its place. */
static int move_up(int descriptor)
{
    if (descriptor < 0)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_FILE + FSH_MOST_PROCESS_FILES);
    close(descriptor);
    return moved;
}

int fsh_memory_file(const char *start, size_t size)
{
    int file = move_up(memfd_create("fsh", MFD_CLOEXEC));
    if (file < 0 || fsh_write_all(file, start, size, NULL))
        return file;
    close(file);
    return -1;
}

static bool refuse(GError **error)
{
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, g_strerror(errno));
    return false;
}

static bool execute(const FshProcessPlan *plan, int socket, pid_t *id, GError **error)
{
    int ours[1 + FSH_MOST_PROCESS_FILES] = {socket};
    int theirs[1 + FSH_MOST_PROCESS_FILES] = {FSH_PROCESS_SOCKET};
    for (int i = 0; i < plan->file_count; i++) {
        ours[1 + i] = plan->files[i];
        theirs[1 + i] = FIRST_FILE + i;
    }
    /* With these flags GLib uses posix_spawn. The helper closes what it does not need. */
    GSpawnFlags flags = G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD |
                        G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_SEARCH_PATH;
    return g_spawn_async_with_pipes_and_fds(NULL, plan->words, plan->environment, flags, NULL, NULL,
                                            -1, plan->output, plan->errors, ours, theirs,
                                            1 + plan->file_count, id, NULL, NULL, NULL, error);
}

bool fsh_process_start(FshProcess *process, const FshProcessPlan *plan, GError **error)
{
    int ends[2];
    for (int i = 0; i < plan->file_count; i++)
        if (plan->files[i] < 0)
            return refuse(error);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return refuse(error);
    int ours = move_up(ends[0]);
    int theirs = move_up(ends[1]);
    pid_t id = 0;
    bool has_started = ours >= 0 && theirs >= 0 ? execute(plan, theirs, &id, error) : refuse(error);
    close(theirs);
    if (has_started)
        *process = (FshProcess){id, ours};
    else
        close(ours);
    return has_started;
}

bool fsh_process_has_answered(const FshProcess *process)
{
    struct pollfd watched = {.fd = process->socket, .events = POLLIN};
    return poll(&watched, 1, MILLISECONDS_BETWEEN_LOOKS) > 0;
}

int fsh_process_await_end(FshProcess *process)
{
    /* Closing alone would not do if the host has forked since. */
    shutdown(process->socket, SHUT_RDWR);
    close(process->socket);
    int status = 0;
    while (waitpid(process->id, &status, 0) < 0 && errno == EINTR) {
    }
    process->id = 0;
    return status;
}

int fsh_process_kill(FshProcess *process)
{
    kill(process->id, SIGKILL);
    return fsh_process_await_end(process);
}
