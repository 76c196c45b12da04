/* Starting a kernel paused, moving through it, and seeing where it is. */
#include "commands/print.h"
#include "inspect/stops.h"
#include "lang/text.h"
#include "running/pause.h"
#include "session/arguments.h"
#include "view/debug.h"
#include "view/fault.h"

enum { LISTED_LINES = 11 };

static void show_stop(FshCall *call, FshPause *pause, const FshStop *stop,
                      const FshMoment *previous)
{
    fsh_view_stop(call->reply, &pause->source_map, pause->debugger, stop, previous,
                  fsh_session_stops(call->session)->requests);
    fsh_show_displays(call);
}

static FshStopFinder finder_of(const FshCall *call, const FshPause *pause)
{
    return (FshStopFinder){call->arena, call->fusion, &pause->source_map, pause->debugger};
}

static bool debug(FshCall *call, GError **error)
{
    const FshProgram *program = fsh_launchable_program(call->session, call->reply, error);
    if (!program)
        return false;
    fsh_pause_at(call->session, program, &(FshMoment){.time = 1});
    FshPause *pause = fsh_session_pause(call->session, error);
    if (!pause) {
        fsh_end_pause(call->session);
        return false;
    }
    FshStopFinder finder = finder_of(call, pause);
    fsh_arm_stops(&finder, fsh_session_stops(call->session), call->reply);
    show_stop(call, pause, &(FshStop){0}, NULL);
    return true;
}

static bool report_stop(FshCall *call, FshPause *pause, const FshStop *stop,
                        const FshMoment *previous, GError **error)
{
    pause->next_listed = 0;
    if (stop->reason != FSH_STOP_FAULT) {
        show_stop(call, pause, stop, previous);
        return true;
    }
    FshSourceMap source_map = pause->source_map;
    source_map.arena = call->arena;
    fsh_reply_set(call->reply, "stop", json_string("fault"));
    fsh_reply_set(call->reply, "fault", fsh_fault_json(&source_map, &pause->debugger->fault));
    return fsh_fail(error, FSH_ERROR_FAULT, "%s",
                    fsh_fault_text(&source_map, &pause->debugger->fault));
}

static bool count_argument(FshCall *call, int64_t *count, GError **error)
{
    *count = 1;
    if (call->count > 0 && !fsh_integer_argument(call, 0, count, error))
        return false;
    return *count >= 1 ||
           fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE, "the count is 1 or more");
}

static bool check_motion(const FshPoint *point, FshMotion motion, GError **error)
{
    if (!point && motion < FSH_REVERSE_STEP)
        return fsh_fail(
            error, FSH_ERROR_USAGE,
            "the kernel has finished; `reverse_step` goes back, and `debug` starts again");
    return motion != FSH_FINISH || point->depth > 0 ||
           fsh_fail(error, FSH_ERROR_USAGE,
                    "this is the kernel's own body, not a function; `continue` runs on");
}

static bool move(FshCall *call, FshMotion motion, GError **error)
{
    int64_t count = 1;
    FshPause *pause = motion == FSH_UNTIL || count_argument(call, &count, error)
                          ? fsh_session_pause(call->session, error)
                          : NULL;
    if (!pause)
        return false;
    FshViewpoint viewpoint = fsh_debugger_viewpoint(pause->debugger);
    FshStopFinder finder = finder_of(call, pause);
    FshItinerary itinerary = {.motion = motion};
    FshBreakpoint goal;
    if (motion == FSH_UNTIL && call->count > 0) {
        if (!fsh_find_stop(&finder, &(FshStopRequest){.place = call->words[0]}, NULL, &goal, error))
            return false;
        itinerary.goal = &goal;
    }
    if (!check_motion(viewpoint.point, motion, error))
        return false;
    FshStops *stops = fsh_session_stops(call->session);
    itinerary.breakpoints = fsh_arm_stops(&finder, stops, call->reply);
    FshMoment previous = viewpoint.point ? fsh_viewpoint_moment(&viewpoint) : (FshMoment){0};
    bool counts_hits = motion == FSH_CONTINUE || motion == FSH_REVERSE_CONTINUE;
    FshStop stop;
    const FshStopRequest *hit;
    do {
        if (!fsh_debugger_move(pause->debugger, &itinerary, &stop, error))
            return false;
        hit = fsh_stop_numbered(stops, stop.breakpoint);
    } while (--count > 0 &&
             (stop.reason == FSH_STOP_ARRIVED || (counts_hits && hit && !hit->is_temporary)));
    bool is_reported = report_stop(call, pause, &stop, &previous, error);
    if (hit && hit->is_temporary)
        fsh_delete_stop(stops, hit);
    return is_reported;
}

#define DEFINE_MOTION(name, motion)                                                                \
    static bool name(FshCall *call, GError **error)                                                \
    {                                                                                              \
        return move(call, motion, error);                                                          \
    }
DEFINE_MOTION(step, FSH_STEP)
DEFINE_MOTION(next, FSH_NEXT)
DEFINE_MOTION(finish, FSH_FINISH)
DEFINE_MOTION(until, FSH_UNTIL)
DEFINE_MOTION(resume, FSH_CONTINUE)
DEFINE_MOTION(reverse_step, FSH_REVERSE_STEP)
DEFINE_MOTION(reverse_next, FSH_REVERSE_NEXT)
DEFINE_MOTION(reverse_continue, FSH_REVERSE_CONTINUE)

/* "3", "3 5", "3, 5" or "(3, 5, 0)". One number counts through the whole block or grid. */
static bool position_argument(FshCall *call, const FshKernel *kernel, FshParallelType x,
                              int64_t *number, GError **error)
{
    const int64_t *dims = &kernel->dims[x];
    g_auto(GStrv) parts = g_strsplit_set(call->words[0].rest, " \t,()[]", -1);
    int64_t given[3] = {0};
    int count = 0;
    bool is_valid = true;
    for (char **part = parts; *part && is_valid; part++) {
        if (**part)
            is_valid = count < 3 &&
                       g_ascii_string_to_signed(*part, 10, 0, INT64_MAX, &given[count++], NULL);
    }
    int64_t total = dims[0] * dims[1] * dims[2];
    if (!is_valid || count == 0 || !(count == 1 ? given[0] < total : fsh_is_within(3, dims, given)))
        return fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                           "there is no such %s; they run from %s to %s", call->command->name,
                           fsh_position_text(call->arena, kernel, x, 0),
                           fsh_position_text(call->arena, kernel, x, total - 1));
    *number = given[0] + dims[0] * (given[1] + dims[1] * given[2]);
    return true;
}

/* The one that runs, or ran last. */
static const FshKernel *present_kernel(const FshPause *pause)
{
    const FshProgram *program = pause->source_map.program;
    return program->kernels
        .items[MIN(pause->debugger->machine->cursor.kernel, program->kernels.count - 1)];
}

static bool choose(FshCall *call, FshParallelType x, GError **error)
{
    FshPause *pause = fsh_session_pause(call->session, error);
    if (!pause)
        return false;
    FshDebugger *debugger = pause->debugger;
    FshStop stop = {0};
    int64_t number = 0;
    if (call->count == 0 || pause->source_map.program->kernels.count == 0)
        return report_stop(call, pause, &stop, NULL, error);
    if (!position_argument(call, present_kernel(pause), x, &number, error))
        return false;
    if (x == FSH_TIDX)
        debugger->thread = (int)number;
    else if (!fsh_debugger_enter_block(debugger, present_kernel(pause), number, &stop, error))
        return false;
    return report_stop(call, pause, &stop, NULL, error);
}

static bool thread(FshCall *call, GError **error)
{
    return choose(call, FSH_TIDX, error);
}

static bool block(FshCall *call, GError **error)
{
    return choose(call, FSH_BIDX, error);
}

static bool where(FshCall *call, GError **error)
{
    FshPause *pause = fsh_session_pause(call->session, error);
    if (pause)
        fsh_view_where(call->reply, &pause->source_map, pause->debugger);
    return pause;
}

/* The line that opens the function of this name, or 0. Helpers that are not in the IR count. */
static int function_line(const FshListing *listing, const char *name)
{
    for (int i = 0; i < listing->lines.count; i++) {
        const char *line = listing->lines.items[i];
        if (!strstr(line, "__device__") && !strstr(line, "__global__"))
            continue;
        for (const char *at = line; *at; at = MAX(fsh_name_end(at), at + 1))
            if (g_str_has_prefix(at, name) && at[strlen(name)] == '(')
                return i + 1;
    }
    return 0;
}

/* Of a line, a function, or the first statement that writes a tensor. */
static bool read_listed_line(FshCall *call, const FshSourceMap *source_map, int index, int *line,
                             GError **error)
{
    const FshWord *word = &call->words[index];
    if (index > 0 || fsh_name_end(word->text) == word->text)
        return fsh_read_line_number(source_map->listing, word, line, error);
    *line = function_line(source_map->listing, word->text);
    const FshTensor *tensor = fsh_fusion_find(call->fusion, word->text).tensor;
    const FshStmt *first =
        FSH_FIND(stmt, source_map->listing->statements,
                 tensor && fsh_is_stop(stmt) && stmt->target.buffer &&
                     fsh_buffer_tensor(source_map->program, stmt->target.buffer) == tensor);
    *line = *line || !first ? *line : first->position.line;
    return *line || fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                                "the CUDA source has no function '%.60s', and writes no such "
                                "tensor; `code` shows all of it",
                                word->text);
}

/* A function is shown from its first line, and any other place in the middle. */
static bool list(FshCall *call, GError **error)
{
    FshStopFinder finder;
    if (!fsh_stop_finder(call, &finder, error))
        return false;
    FshPause *pause = finder.debugger ? fsh_session_pause(call->session, error) : NULL;
    const FshListing *listing = finder.source_map->listing;
    const FshPoint *point = pause ? fsh_debugger_viewpoint(pause->debugger).point : NULL;
    int total = listing->lines.count;
    int present = point ? point->stmt->position.line : 0;
    int given[2] = {present ? present : total};
    for (int i = 0; i < call->count; i++) {
        if (!read_listed_line(call, finder.source_map, i, &given[i], error))
            return false;
    }
    bool is_first =
        call->count == 2 || (call->count == 1 && function_line(listing, call->words[0].text));
    int first = is_first ? given[0] : MAX(1, given[0] - LISTED_LINES / 2);
    if (call->count == 0 && !pause && finder.source_map->program->kernels.count > 0)
        first = MAX(1, function_line(listing, finder.source_map->program->kernels.items[0]->name));
    if (call->count == 0 && pause && pause->next_listed > 0 && pause->next_listed <= total)
        first = pause->next_listed;
    int last = call->count == 2 ? MAX(first, given[1]) : MIN(total, first + LISTED_LINES - 1);
    fsh_view_lines(call->reply, finder.source_map, first, last, present);
    if (pause)
        pause->next_listed = last + 1;
    return true;
}

static const FshCommand commands[] = {
    {"debug", "", debug, .summary = "start the kernel paused in the simulator",
     .details = "A block's threads run together, a statement at a time, and blocks run one after "
                "another. The checkers stay on. `quit`, or any change to the fusion, ends it.",
     .example = FSH_PAUSED_EXAMPLE "step\nprint threadIdx.x"},
    {"step", "[COUNT]", step, .short_name = "s", .repeats = true,
     .summary = "run to the thread's next statement, into device functions",
     .example = FSH_PAUSED_EXAMPLE "step 3"},
    {"next", "[COUNT]", next, .short_name = "n", .repeats = true,
     .summary = "run to the thread's next statement, over device functions",
     .example = FSH_PAUSED_EXAMPLE "next"},
    {"finish", "", finish, .short_name = "fin", .repeats = true,
     .summary = "run until the device function returns",
     .example = "input X f32[4, 64]\nY = sum(X, [1])\noutput Y\nparallelize Y 1 TIDx\ndebug\n"
                "break Y\ncontinue\nexpect_error \"own body\" finish"},
    {"until", "[LINE|T|FUNCTION]", until, .short_name = "u", .repeats = true,
     .summary = "run to a later line, and so out of a loop; or run the thread to a place",
     .details = "It also stops where the thread leaves its function, or the next block begins.",
     .example = FSH_PAUSED_EXAMPLE "until Y"},
    {"continue", "[COUNT]", resume, .short_name = "c", .repeats = true,
     .summary = "run to a breakpoint, a watchpoint, a fault or the end",
     .details = "Any thread of any block can stop it, and becomes the one followed.",
     .example = FSH_PAUSED_EXAMPLE "watch Y[2, 5]\ncontinue"},
    {"reverse_step", "[COUNT]", reverse_step, .short_name = "rs", .repeats = true,
     .summary = "go back to the thread's previous statement",
     .example = FSH_PAUSED_EXAMPLE "step 2\nreverse_step"},
    {"reverse_next", "[COUNT]", reverse_next, .short_name = "rn", .repeats = true,
     .summary = "go back to the thread's previous statement, over device functions",
     .example = FSH_PAUSED_EXAMPLE "step 2\nreverse_next"},
    {"reverse_continue", "[COUNT]", reverse_continue, .short_name = "rc", .repeats = true,
     .summary = "go back to the last breakpoint or watchpoint, or to the beginning",
     .example = FSH_PAUSED_EXAMPLE "continue\nwatch Y[2, 5]\nreverse_continue"},
    {"thread", "[X [Y [Z]]]", thread, .short_name = "t",
     .summary = "follow another thread of the block",
     .details = "One number counts through the whole block, x fastest.",
     .example = FSH_PAUSED_EXAMPLE "thread 7"},
    {"block", "[X [Y [Z]]]", block, .summary = "go to the start of a block, forwards or backwards",
     .details = "Breakpoints on the way are passed over. The block is one of the present kernel; "
                "`break` with a kernel's name leads to another.",
     .example = FSH_PAUSED_EXAMPLE "block 3"},
    {"where", "", where, .short_name = "bt",
     .summary = "show the thread, its calls and loops, its elements and the script line",
     .example = FSH_PAUSED_EXAMPLE "break Y\ncontinue\nwhere"},
    {"list", "[LINE|FUNCTION|T [LAST]]", list, .short_name = "l", .repeats = true,
     .summary = "show the CUDA around the present line, and then what follows",
     .details =
         "It also shows a line, a function or where a tensor is written, and works before `debug`.",
     .example = FSH_PAUSED_EXAMPLE "list"},
    {0},
};

const FshCommandFamily fsh_stepping_commands = {"Stepping through a kernel", commands};
