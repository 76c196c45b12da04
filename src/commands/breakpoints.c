/* Setting breakpoints and watchpoints, and changing them. */
#include "commands/model_words.h"
#include "inspect/stops.h"
#include "session/arguments.h"

/* The words from `first` up to `end` as they were typed, for as long as the stops last. */
static FshWord lasting_text(FshCall *call, int first, int end)
{
    FshArena *arena = fsh_session_stops(call->session)->arena;
    return (FshWord){.text = fsh_arena_strdup(arena, fsh_words_text(call, first, end)),
                     .position = call->words[first].position};
}

static bool list_stops(FshCall *call, GError **error)
{
    FshStops *stops = fsh_session_stops(call->session);
    FshStopFinder finder;
    if (stops->requests.count > 0 && fsh_stop_finder(call, &finder, NULL))
        fsh_arm_stops(&finder, stops, call->reply);
    fsh_view_breakpoints(call->reply, stops->requests);
    return fsh_keep_going(fsh_session_progress(call->session), error);
}

static bool add(FshCall *call, FshStopKind kind, bool is_temporary, GError **error)
{
    int end = 1;
    while (kind != FSH_BREAK && end < call->count && !fsh_same_word(call->words[end].text, "if"))
        end++;
    if (end < call->count &&
        (!fsh_same_word(call->words[end].text, "if") || end + 1 == call->count))
        return fsh_fail_at(error, call->words[end].position, FSH_ERROR_USAGE,
                           "expected `if CONDITION` here");
    FshStops *stops = fsh_session_stops(call->session);
    FshStopRequest *request = FSH_NEW(stops->arena, FshStopRequest);
    *request = (FshStopRequest){.kind = kind,
                                .place = lasting_text(call, 0, end),
                                .is_enabled = true,
                                .is_temporary = is_temporary};
    if (end < call->count)
        request->condition = lasting_text(call, end + 1, call->count);
    FshStopFinder finder;
    FshBreakpoint breakpoint;
    if (!fsh_stop_finder(call, &finder, error) ||
        !fsh_find_stop(&finder, request, stops->arena, &breakpoint, error))
        return false;
    request->number = ++stops->last_number;
    FSH_PUSH(stops->arena, stops->requests, request);
    fsh_view_breakpoint(call->reply, finder.source_map, request, breakpoint.stmt);
    return true;
}

static bool set_breakpoint(FshCall *call, GError **error)
{
    return call->count == 0 ? list_stops(call, error) : add(call, FSH_BREAK, false, error);
}

#define DEFINE_SETTER(name, kind, is_temporary)                                                    \
    static bool name(FshCall *call, GError **error)                                                \
    {                                                                                              \
        return add(call, kind, is_temporary, error);                                               \
    }
DEFINE_SETTER(set_temporary, FSH_BREAK, true)
DEFINE_SETTER(watch_writes, FSH_WATCH_WRITES, false)
DEFINE_SETTER(watch_reads, FSH_WATCH_READS, false)
DEFINE_SETTER(watch_accesses, FSH_WATCH_ACCESSES, false)

static FshStopRequest *request_argument(FshCall *call, int index, GError **error)
{
    int64_t number;
    if (!fsh_integer_argument(call, index, &number, error))
        return NULL;
    FshStopRequest *request = fsh_stop_numbered(fsh_session_stops(call->session), number);
    if (!request)
        fsh_set_error(error, call->words[index].position, FSH_ERROR_USAGE,
                      "there is no breakpoint %" PRId64 "; `break` lists them", number);
    return request;
}

typedef enum { DELETE, DISABLE, ENABLE } Change;

/* To those that the words number, or else to all. */
static bool change_each(FshCall *call, Change change, GError **error)
{
    FshStops *stops = fsh_session_stops(call->session);
    FshStopRequestList chosen = call->count == 0 ? stops->requests : (FshStopRequestList){0};
    for (int i = 0; i < call->count; i++) {
        FSH_PUSH(call->arena, chosen, request_argument(call, i, error));
        if (!FSH_LAST(chosen))
            return false;
    }
    FSH_EACH (request, chosen) {
        request->is_enabled = change == ENABLE;
        if (change == DELETE)
            fsh_delete_stop(stops, request);
    }
    if (change == DELETE && stops->requests.count > 0)
        fsh_say(call->reply, "these are left:");
    fsh_view_breakpoints(call->reply, stops->requests);
    return true;
}

static bool delete_breakpoints(FshCall *call, GError **error)
{
    return change_each(call, DELETE, error);
}

static bool disable(FshCall *call, GError **error)
{
    return change_each(call, DISABLE, error);
}

static bool enable(FshCall *call, GError **error)
{
    return change_each(call, ENABLE, error);
}

static bool set_condition(FshCall *call, GError **error)
{
    FshStopRequest *request = request_argument(call, 0, error);
    if (!request)
        return false;
    FshWord condition = call->count > 1 ? lasting_text(call, 1, call->count) : (FshWord){0};
    FshStopFinder finder;
    if (call->count > 1 && (!fsh_stop_finder(call, &finder, error) ||
                            !fsh_check_expression(&finder, condition, error)))
        return false;
    request->condition = condition;
    fsh_view_breakpoints(call->reply, (FshStopRequestList){&request, 1, 1});
    return true;
}

static bool ignore(FshCall *call, GError **error)
{
    FshStopRequest *request = request_argument(call, 0, error);
    int64_t count;
    if (!request || !fsh_integer_argument(call, 1, &count, error))
        return false;
    if (count < 0)
        return fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                           "the count is 0 or more");
    request->counts.ignored = count;
    fsh_view_breakpoints(call->reply, (FshStopRequestList){&request, 1, 1});
    return true;
}

static const FshCommand commands[] = {
    {"break", "[LINE|T|FUNCTION [if CONDITION]]", set_breakpoint, .short_name = "b",
     .most_words = FSH_ANY_COUNT,
     .summary = "stop at a CUDA line, where a tensor is computed, or in a function or kernel",
     .details = "A condition is an expression as for `print`, tested in each thread that is there. "
                "Without words it lists the breakpoints and watchpoints. They can be set before "
                "`debug`, and last until `delete`. When the kernel changes, one at a line moves "
                "with its statement.",
     .example =
         FSH_KERNEL_EXAMPLE "break Y if blockIdx.x == 2 and threadIdx.x == 9\ndebug\ncontinue"},
    {"tbreak", "LINE|T|FUNCTION [if CONDITION]", set_temporary, .short_name = "tb",
     .least_words = 1, .most_words = FSH_ANY_COUNT,
     .summary = "set a breakpoint that is deleted once it has stopped the kernel",
     .example = FSH_PAUSED_EXAMPLE "tbreak Y\ncontinue\ncontinue"},
    {"watch", "T|EXPR [if CONDITION]", watch_writes, .least_words = 1, .most_words = FSH_ANY_COUNT,
     .summary = "stop just after an element is written, or a variable changes",
     .details =
         "In T[i, j] the subscripts are the tensor's own coordinates, wherever it lies. Ranges "
         "watch a "
         "tile, and a bare name all of it. A variable, or any other expression, is watched in "
         "the thread followed. In the condition, `value` is the new value.",
     .example = FSH_PAUSED_EXAMPLE "watch E[1, :] if value > 1\ncontinue"},
    {"rwatch", "T [if CONDITION]", watch_reads, .least_words = 1, .most_words = FSH_ANY_COUNT,
     .summary = "stop just after an element is read: rwatch T[i, j]",
     .example = FSH_PAUSED_EXAMPLE "rwatch X[2, 5]\ncontinue"},
    {"awatch", "T [if CONDITION]", watch_accesses, .least_words = 1, .most_words = FSH_ANY_COUNT,
     .summary = "stop just after an element is read or written",
     .example = FSH_PAUSED_EXAMPLE "awatch E[2, 5]\ncontinue\ncontinue"},
    {"condition", "NUMBER [CONDITION]", set_condition, .least_words = 1,
     .most_words = FSH_ANY_COUNT,
     .summary = "give a breakpoint or watchpoint a condition, or take its condition away",
     .example = FSH_PAUSED_EXAMPLE "break Y\ncondition 1 threadIdx.x == 9\ncontinue"},
    {"ignore", "NUMBER COUNT", ignore, .summary = "pass over a breakpoint's next hits",
     .details = "A hit is one statement of one block, however many threads run it. Only hits going "
                "forwards count.",
     .example = FSH_PAUSED_EXAMPLE "break Y\nignore 1 2\ncontinue"},
    {"disable", "[NUMBER...]", disable,
     .summary = "switch breakpoints and watchpoints off, or all of them",
     .example = FSH_PAUSED_EXAMPLE "break Y\ndisable 1\ncontinue"},
    {"enable", "[NUMBER...]", enable, .summary = "switch breakpoints and watchpoints on again",
     .example = FSH_PAUSED_EXAMPLE "break Y\ndisable\nenable 1\ncontinue"},
    {"delete", "[NUMBER...]", delete_breakpoints, .short_name = "d",
     .summary = "remove breakpoints and watchpoints, or all of them",
     .example = FSH_PAUSED_EXAMPLE "break Y\ndelete 1\ncontinue"},
    {0},
};

const FshCommandFamily fsh_breakpoints_commands = {"Stopping a kernel", commands};
