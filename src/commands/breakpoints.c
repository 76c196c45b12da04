/* break, watch and delete. */
#include "inspect/inspect.h"
#include "running/pause.h"
#include "session/arguments.h"
#include "view/debug.h"

typedef struct {
    const FshFusion *fusion;
    const FshNode *node;
} Test;

/* A condition on something that has no value yet does not hold. */
static bool test_condition(const void *data, const FshViewpoint *viewpoint, bool *holds,
                           GError **error)
{
    const Test *test = data;
    g_autoptr(GError) cause = NULL;
    FshValue value;
    *holds = fsh_inspect_value(&(FshInspector){test->fusion, *viewpoint, NULL}, test->node, &value,
                               &cause) &&
             fsh_value_cast(value, FSH_BOOL).integer;
    return !cause || cause->code == FSH_ERROR_FAULT ||
           fsh_fail(error, cause->code, "%s", cause->message);
}

static FshInspector inspector_of(const FshCall *call, const FshPause *pause)
{
    return (FshInspector){call->fusion, fsh_debugger_viewpoint(pause->debugger), pause->debugger};
}

/* Reads "if CONDITION" from word `index` on, and adds the breakpoint. */
static bool add(FshCall *call, FshPause *pause, FshBreakpoint breakpoint, int index, GError **error)
{
    FshDebugger *debugger = pause->debugger;
    if (index < call->count) {
        if (!fsh_same_word(call->words[index].text, "if") || index + 1 == call->count)
            return fsh_fail_at(error, call->words[index].position, FSH_ERROR_USAGE,
                               "expected `if CONDITION` here");
        const FshWord *first = &call->words[index + 1];
        Test *test = FSH_NEW(debugger->arena, Test);
        test->fusion = call->fusion;
        test->node = fsh_parse_expression(debugger->arena, first->rest, first->position, error);
        FshInspector inspector = inspector_of(call, pause);
        if (!test->node || !fsh_check_names(&inspector, test->node, error))
            return false;
        breakpoint.condition = (FshCondition){test_condition, test};
    }
    breakpoint.text = call->words[0].rest;
    fsh_view_breakpoint(call->reply, &pause->source_map, fsh_debugger_add(debugger, breakpoint));
    return true;
}

static bool check_stored(FshCall *call, const FshPause *pause, const FshTensor *tensor,
                         GError **error)
{
    return fsh_check_stored(pause->source_map.program, tensor, call->words[0].position, error);
}

/* As in gdb, a line without a statement stands for the next that has one. */
static bool read_line(FshCall *call, const FshPause *pause, FshBreakpoint *breakpoint,
                      GError **error)
{
    const FshListing *listing = pause->source_map.listing;
    int line;
    if (!fsh_line_argument(call, pause, 0, &line, error))
        return false;
    for (; line <= listing->lines.count && !fsh_is_stop(breakpoint->stmt); line++)
        breakpoint->stmt = listing->statements.items[line - 1];
    return fsh_is_stop(breakpoint->stmt) ||
           fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                       "no statement runs at or after this line; `list` shows the source");
}

static const FshStmt *first_stop(FshBlock body)
{
    return FSH_FIND(stmt, body, fsh_is_stop(stmt));
}

/* Of a device function or a kernel. */
static const FshStmt *function_entry(const FshProgram *program, const char *name)
{
    FSH_EACH (function, program->functions) {
        if (strcmp(function->name, name) == 0)
            return first_stop(function->body);
    }
    FSH_EACH (kernel, program->kernels) {
        if (strcmp(kernel->name, name) == 0)
            return first_stop(kernel->body);
    }
    return NULL;
}

static bool refuse_place(const FshCall *call, const FshProgram *program, GError **error)
{
    const FshWord *word = &call->words[0];
    FshSuggestion suggestion = {.word = word->text};
    fsh_suggest_tensors(&suggestion, call->fusion);
    g_autoptr(GString) hint = g_string_new("the functions are");
    FSH_EACH (kernel, program->kernels)
        g_string_append_printf(hint, " %s", kernel->name);
    FSH_EACH (function, program->functions)
        g_string_append_printf(hint, " %s", function->name);
    fsh_fail_unknown(error, "tensor or function", &suggestion, hint->str);
    return fsh_locate_error(error, word->position);
}

static bool set_breakpoint(FshCall *call, GError **error)
{
    FshPause *pause = fsh_session_pause(call->session, error);
    if (!pause)
        return false;
    if (call->count == 0) {
        fsh_view_breakpoints(call->reply, pause->debugger);
        return true;
    }
    const char *word = call->words[0].text;
    FshBreakpoint breakpoint = {.stmt = function_entry(pause->source_map.program, word)};
    if (g_ascii_isdigit(*word) || *word == '-') {
        if (!read_line(call, pause, &breakpoint, error))
            return false;
    } else if (!breakpoint.stmt) {
        if (!fsh_tensor_argument(call, 0, NULL))
            return refuse_place(call, pause->source_map.program, error);
        breakpoint.tensor = fsh_live_tensor_argument(call, 0, error);
        if (!breakpoint.tensor || !check_stored(call, pause, breakpoint.tensor, error))
            return false;
    }
    return add(call, pause, breakpoint, 1, error);
}

static bool watch(FshCall *call, GError **error)
{
    FshPause *pause = fsh_session_pause(call->session, error);
    if (!pause)
        return false;
    const FshNode *node =
        fsh_parse_expression(call->arena, call->words[0].text, call->words[0].position, error);
    FshInspector inspector = inspector_of(call, pause);
    FshBreakpoint breakpoint = {0};
    return node && fsh_inspect_tile(&inspector, node, &breakpoint.watched, error) &&
           check_stored(call, pause, breakpoint.watched.tensor, error) &&
           add(call, pause, breakpoint, 1, error);
}

static bool delete_breakpoints(FshCall *call, GError **error)
{
    FshPause *pause = fsh_session_pause(call->session, error);
    if (!pause)
        return false;
    FshDebugger *debugger = pause->debugger;
    int64_t *numbers = FSH_NEW_ARRAY(call->arena, int64_t, call->count);
    for (int i = 0; i < call->count; i++) {
        if (!fsh_integer_argument(call, i, &numbers[i], error))
            return false;
        if (!fsh_debugger_has(debugger, numbers[i]))
            return fsh_fail_at(error, call->words[i].position, FSH_ERROR_USAGE,
                               "there is no breakpoint %" PRId64 "; `break` lists them",
                               numbers[i]);
    }
    for (int i = 0; i < call->count; i++)
        fsh_debugger_delete(debugger, numbers[i]);
    if (call->count == 0)
        debugger->breakpoints.count = 0;
    if (debugger->breakpoints.count > 0)
        fsh_say(call->reply, "these are left:");
    fsh_view_breakpoints(call->reply, debugger);
    return true;
}

static const FshCommand commands[] = {
    {"break", "[LINE|T|FUNCTION [if CONDITION]]", set_breakpoint, .short_name = "b",
     .summary = "stop at a CUDA line, where a tensor is computed, or in a function or kernel",
     .details = "A condition is an expression as for `print`, tested in each thread that is there. "
                "Without words it lists the breakpoints and watchpoints.",
     .example = FSH_PAUSED_EXAMPLE "break Y if blockIdx.x == 2 and threadIdx.x == 9\ncontinue"},
    {"watch", "T [if CONDITION]", watch,
     .summary = "stop just after an element is written: watch T[i, j]",
     .details = "The subscripts are the tensor's own coordinates, wherever it lies. Ranges watch a "
                "tile, and a bare name all of it. In the condition, `value` is what is written.",
     .example = FSH_PAUSED_EXAMPLE "watch E[1, :] if value > 1\ncontinue"},
    {"delete", "[NUMBER...]", delete_breakpoints, .short_name = "d",
     .summary = "remove breakpoints and watchpoints, or all of them",
     .example = FSH_PAUSED_EXAMPLE "break Y\ndelete 1\ncontinue"},
    {0},
};

const FshCommandFamily fsh_breakpoints_commands = {"Stopping a kernel", commands};
