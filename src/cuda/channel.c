/* Passes requests to the child, and sees to its end. */
#include "cuda/channel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda/socket.h"
#include "cuda/spawn.h"

enum { MILLISECONDS_BETWEEN_LOOKS = 50, MOST_LOG_BYTES = 1500 };

/* Returns the child's status, as from waitpid. */
static int await_end(FshChannel *channel)
{
    /* Closing alone would not do if the host has forked since. */
    shutdown(channel->socket, SHUT_RDWR);
    close(channel->socket);
    int status = 0;
    while (waitpid(channel->child, &status, 0) < 0 && errno == EINTR) {
    }
    channel->child = 0;
    channel->generation++;
    return status;
}

static void kill_child(FshChannel *channel)
{
    kill(channel->child, SIGKILL);
    await_end(channel);
}

void fsh_channel_close(FshChannel *channel)
{
    if (channel->child)
        await_end(channel);
}

static GBytes *report_death(FshChannel *channel, GError **error)
{
    int status = await_end(channel);
    return fsh_fail_null(error, FSH_ERROR_CUDA,
                         "the process that runs NVRTC and the CUDA driver ended (%s); the next "
                         "statement starts a new one",
                         WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it exited");
}

static bool await_answer(FshChannel *channel, GError **error)
{
    struct pollfd watched = {.fd = channel->socket, .events = POLLIN};
    while (fsh_keep_going(channel->progress, error))
        if (poll(&watched, 1, MILLISECONDS_BETWEEN_LOOKS) > 0)
            return true;
    kill_child(channel);
    return false;
}

GBytes *fsh_channel_ask(FshChannel *channel, FshRequest request, const void *payload,
                        uint64_t *number, GError **error)
{
    channel->outcome = FSH_ANSWER_FAILED;
    if (!channel->child && !fsh_spawn_child(&channel->child, &channel->socket, error))
        return NULL;
    if (!fsh_socket_send(channel->socket, &request, sizeof request) ||
        !fsh_socket_send(channel->socket, payload, request.payload_bytes))
        return report_death(channel, error);
    if (!await_answer(channel, error))
        return NULL;

    FshAnswer answer;
    if (!fsh_socket_receive(channel->socket, &answer, sizeof answer))
        return report_death(channel, error);
    g_autofree char *bytes = g_malloc0(answer.payload_bytes + 1);
    if (!fsh_socket_receive(channel->socket, bytes, answer.payload_bytes))
        return report_death(channel, error);
    channel->outcome = answer.outcome;
    if (answer.outcome == FSH_ANSWER_DONE) {
        if (number)
            *number = answer.number;
        return g_bytes_new_take(g_steal_pointer(&bytes), answer.payload_bytes);
    }

    if (answer.outcome == FSH_ANSWER_SPOILED || answer.outcome == FSH_ANSWER_FAULTED)
        kill_child(channel);
    const char *log = request.kind == FSH_ASK_COMPILE ? g_strchomp(bytes) : "";
    return fsh_fail_null(error,
                         answer.outcome == FSH_ANSWER_FAULTED ? FSH_ERROR_FAULT : FSH_ERROR_CUDA,
                         "%s%s%.*s", answer.message, log[0] ? ":\n" : "", MOST_LOG_BYTES, log);
}

bool fsh_channel_tell(FshChannel *channel, FshRequest request, const void *payload,
                      uint64_t *number, GError **error)
{
    g_autoptr(GBytes) answer = fsh_channel_ask(channel, request, payload, number, error);
    return answer != NULL;
}
