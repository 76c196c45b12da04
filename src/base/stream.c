#include "base/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

enum { MILLISECONDS_BETWEEN_LOOKS = 20 };

bool fsh_is_stream(const char *path)
{
    g_autofree char *real = fsh_real_path(path);
    struct stat status;
    return fsh_is_descriptor_path(real) ||
           (stat(real, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* The descriptor of this process that the path names, or -1. */
static int own_descriptor(const char *path)
{
    g_autofree char *real = fsh_real_path(path);
    g_autofree char *folder = g_path_get_dirname(real);
    g_autofree char *name = g_path_get_basename(real);
    gint64 number;
    bool is_own = fsh_is_same_file(folder, "/proc/self/fd") &&
                  g_ascii_string_to_signed(name, 10, 0, INT_MAX, &number, NULL);
    return is_own ? (int)number : -1;
}

bool fsh_is_standard_output(const char *path)
{
    return own_descriptor(path) == STDOUT_FILENO;
}

/* Yields 0 or the cause. */
static int write_until_done(int descriptor, const char *bytes, size_t size,
                            const FshProgress *progress)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if ((errno != EAGAIN && errno != EINTR) || !fsh_keep_going(progress, NULL))
            return errno;
        else
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, MILLISECONDS_BETWEEN_LOOKS);
    }
    return 0;
}

bool fsh_write_all(int descriptor, const void *bytes, size_t size, const FshProgress *progress)
{
    /* The handlers belong to the host, so hold the signals back and take the one that we cause. */
    sigset_t deadly;
    sigset_t before;
    sigemptyset(&deadly);
    sigaddset(&deadly, SIGPIPE);
    sigaddset(&deadly, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &deadly, &before);
    int cause = write_until_done(descriptor, bytes, size, progress);
    if (cause)
        sigtimedwait(&deadly, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return !cause;
}

static int open_stream(const char *path, const FshProgress *progress)
{
    /* Opening it anew would lose its place in a file that output is redirected to. */
    int own = own_descriptor(path);
    if (own >= 0)
        return fcntl(own, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    for (;;) {
        int descriptor = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (descriptor >= 0 || !is_pipe || errno != ENXIO || !fsh_keep_going(progress, NULL))
            return descriptor;
        poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS);
    }
}

bool fsh_write_stream(const char *path, const void *bytes, size_t size, const FshProgress *progress,
                      GError **error)
{
    int descriptor = open_stream(path, progress);
    bool is_written = descriptor >= 0 && fsh_write_all(descriptor, bytes, size, progress);
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    return is_written ||
           (fsh_keep_going(progress, error) &&
            fsh_fail(error, FSH_ERROR_FILE, "cannot write %s: %s", path, g_strerror(cause)));
}
