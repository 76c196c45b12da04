/* The commands about fsh itself. */
#include "session/dispatch.h"
#include "session/help.h"
#include "session/state.h"

static bool run_help(FshCall *call, GError **error)
{
    if (call->count > 0)
        return fsh_help_on(call->reply, call->words[0].text, error) ||
               fsh_locate_error(error, call->words[0].position);
    fsh_help_overview(call->reply);
    return true;
}

static bool run_time(FshCall *call, GError **error)
{
    const FshStatement *statement = fsh_inner_statement(call->arena, call->statement, 1, error);
    gint64 start = g_get_monotonic_time();
    if (!statement || !fsh_dispatch(call->session, statement, call->reply, error))
        return false;
    double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    const char *number = fsh_real_text(call->arena, "%.2f", seconds < 1 ? 1000 * seconds : seconds);
    fsh_say(call->reply, "took %s %s", number, seconds < 1 ? "ms" : "s");
    fsh_reply_set(call->reply, "wall_seconds", json_real(seconds));
    return true;
}

static bool run_quit(FshCall *call, GError **error G_GNUC_UNUSED)
{
    const FshSlotValue *mode = fsh_session_mode(call->session);
    if (mode)
        fsh_session_put(call->session, mode->slot, NULL);
    else
        call->session->has_quit = true;
    return true;
}

static const FshCommand commands[] = {
    {"help", "[WORD]", run_help,
     .summary = "list the commands, or explain a command, a function or a topic",
     .example = "help split\nhelp sum\n"},
    {"time", "STATEMENT", run_time, .summary = "run a statement and say how long it took",
     .details = "This is fsh's own time on the CPU's clock. `bench` times kernels on a GPU.",
     .example = "input T0 f32[128]\ntime T1 = exp(T0)\n"},
    {"quit", "", run_quit, .short_name = "q",
     .summary = "leave the debugger if a kernel is paused, else fsh",
     .details = "Ctrl-D does the same at the prompt.", .example = "quit\n"},
    {0},
};

const FshCommandFamily fsh_shell_commands = {"The shell", commands};
