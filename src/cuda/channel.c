/* Passes requests to the child, and sees to its end. */
#include "cuda/channel.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/socket.h"

enum { MOST_LOG_BYTES = 1500 };

FSH_EMBED(fsh_child_image, "./fsh-cuda");
G_STATIC_ASSERT((int)FSH_CHILD_SOCKET == FSH_PROCESS_SOCKET);

static bool start_child(FshChannel *channel, GError **error)
{
    g_autofree char *file = fsh_process_file_path(0);
    g_autofree char *parent = g_strdup_printf("%d", getpid());
    FshProcessPlan plan = {(const char *[]){file, FSH_CHILD_NAME, parent, NULL},
                           .files = {FSH_EMBEDDED_FILE(fsh_child_image)}, .file_count = 1,
                           .output = -1, .errors = -1};
    g_autoptr(GError) cause = NULL;
    bool has_started = fsh_process_start(&channel->child, &plan, &cause);
    close(plan.files[0]);
    return has_started ||
           fsh_fail(error, FSH_ERROR_CUDA, "cannot start a process for CUDA: %s", cause->message);
}

static int await_end(FshChannel *channel)
{
    channel->generation++;
    return fsh_process_await_end(&channel->child);
}

static void kill_child(FshChannel *channel)
{
    channel->generation++;
    fsh_process_kill(&channel->child);
}

void fsh_channel_close(FshChannel *channel)
{
    if (channel->child.id)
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
    while (fsh_keep_going(channel->progress, error))
        if (fsh_process_has_answered(&channel->child))
            return true;
    kill_child(channel);
    return false;
}

GBytes *fsh_channel_ask(FshChannel *channel, FshRequest request, const void *payload,
                        uint64_t *number, GError **error)
{
    channel->outcome = FSH_ANSWER_FAILED;
    if (!channel->child.id && !start_child(channel, error))
        return NULL;
    if (!fsh_socket_send(channel->child.socket, &request, sizeof request) ||
        !fsh_socket_send(channel->child.socket, payload, request.payload_bytes))
        return report_death(channel, error);
    if (!await_answer(channel, error))
        return NULL;

    FshAnswer answer;
    if (!fsh_socket_receive(channel->child.socket, &answer, sizeof answer))
        return report_death(channel, error);
    g_autofree char *bytes = g_malloc0(answer.payload_bytes + 1);
    if (!fsh_socket_receive(channel->child.socket, bytes, answer.payload_bytes))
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
