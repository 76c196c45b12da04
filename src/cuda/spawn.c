/* The child is a small program of its own, because a fork would inherit the locks of the host's
 * threads, and a CUDA that the host has started does not work in one. That program is built first
 * and carried here as data. So fsh and both libraries need no file beside them, wherever they are
 * moved, and never meet a child of another version. */
#include "cuda/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/stream.h"
#include "cuda/protocol.h"

__asm__(".pushsection .rodata\n"
        "fsh_child_image: .incbin \"./fsh-cuda\"\n"
        "fsh_child_image_end:\n"
        ".popsection");
extern const char fsh_child_image[] __attribute__((visibility("hidden")));
extern const char fsh_child_image_end[] __attribute__((visibility("hidden")));

enum { IMAGE = FSH_CHILD_SOCKET + 1 }; /* the descriptor of its own file, in the child */

static bool refuse(const char *cause, GError **error)
{
    return fsh_fail(error, FSH_ERROR_CUDA, "cannot start a process for CUDA: %s", cause);
}

static bool execute(int image, int socket, pid_t *child, GError **error)
{
    g_autofree char *file = g_strdup_printf("/proc/self/fd/%d", IMAGE);
    g_autofree char *parent = g_strdup_printf("%d", getpid());
    g_autoptr(GError) cause = NULL;
    /* With these flags GLib uses posix_spawn. The child closes what it does not need. */
    GSpawnFlags flags =
        G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    return g_spawn_async_with_pipes_and_fds(
               NULL, (const char *[]){file, FSH_CHILD_NAME, parent, NULL}, NULL, flags, NULL, NULL,
               -1, -1, -1, (int[]){socket, image}, (int[]){FSH_CHILD_SOCKET, IMAGE}, 2, child, NULL,
               NULL, NULL, &cause) ||
           refuse(cause->message, error);
}

/* Where the host has closed a standard stream, a new descriptor would take its place. */
static int move_up(int descriptor)
{
    if (descriptor < 0)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, IMAGE + 1);
    close(descriptor);
    return moved;
}

static bool connect_and_execute(int image, pid_t *child, int *socket, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return refuse(g_strerror(errno), error);
    int ours = move_up(ends[0]);
    int theirs = move_up(ends[1]);
    bool has_started = ours >= 0 && theirs >= 0 ? execute(image, theirs, child, error)
                                                : refuse(g_strerror(errno), error);
    close(theirs);
    if (has_started)
        *socket = ours;
    else
        close(ours);
    return has_started;
}

bool fsh_spawn_child(pid_t *child, int *socket, GError **error)
{
    int image = move_up(memfd_create(FSH_CHILD_NAME, MFD_CLOEXEC));
    if (image < 0)
        return refuse(g_strerror(errno), error);
    size_t size = (uintptr_t)fsh_child_image_end - (uintptr_t)fsh_child_image;
    bool has_started = fsh_write_all(image, fsh_child_image, size, NULL)
                           ? connect_and_execute(image, child, socket, error)
                           : refuse(g_strerror(errno), error);
    close(image);
    return has_started;
}
