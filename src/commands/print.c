#include "commands/print.h"

#include "commands/model_words.h"
#include "inspect/cuda_syntax.h"
#include "inspect/inspect.h"
#include "inspect/stops.h"
#include "running/run.h"
#include "session/arguments.h"
#include "view/grid.h"
#include "view/run.h"

enum { CORNER_SIDE = 16 };

static const char no_elements[] = "no element lies there";

typedef struct {
    FshDisplay request;
    const FshNode *node;
} Subject;

/* An expression, perhaps followed by the word `all`. gdb also takes `/x` as a word of its own. */
static FshDisplay read_request(FshCall *call)
{
    int first = call->count > 1 && g_str_equal(call->words[0].text, "/x");
    bool wants_all =
        call->count > first + 1 && fsh_same_word(call->words[call->count - 1].text, "all");
    return (FshDisplay){.text = fsh_words_text(call, first, call->count - wants_all),
                        .position = call->words[first].position,
                        .wants_all = wants_all,
                        .radix = first || strchr(call->command->name, '/') ? FSH_HEXADECIMAL
                                                                           : FSH_DECIMAL};
}

static bool parse_subject(FshArena *arena, Subject *subject, GError **error)
{
    subject->node =
        fsh_parse_inspected(arena, subject->request.text, subject->request.position, error);
    return subject->node;
}

/* False on a mistake in the expression; what merely has no value gives `*absence`. */
static bool inspect_cell(FshArena *arena, const FshInspector *inspector, const Subject *subject,
                         FshRecalled *cell, const char **absence, GError **error)
{
    GError *cause = NULL;
    cell->is_known = fsh_inspect_value(inspector, subject->node, &cell->value, &cause);
    if (cause && cause->code != FSH_ERROR_FAULT) {
        g_propagate_error(error, cause);
        return false;
    }
    *absence = cause ? fsh_arena_strdup(arena, cause->message) : NULL;
    g_clear_error(&cause);
    return true;
}

static bool check_running(const FshViewpoint *viewpoint, GError **error)
{
    return viewpoint->point ||
           fsh_fail(error, FSH_ERROR_USAGE, "no thread is running; `reverse_step` goes back");
}

static bool print_across_threads(FshCall *call, FshInspector inspector, const Subject *subject,
                                 GError **error)
{
    if (!check_running(&inspector.viewpoint, error))
        return false;
    const FshCode *code = inspector.viewpoint.machine->block->code;
    FshRecalled *cells = FSH_NEW_ARRAY(call->arena, FshRecalled, code->thread_count);
    inspector.debugger = NULL;
    for (int thread = 0; thread < code->thread_count; thread++) {
        const char *absence;
        inspector.viewpoint.thread = thread;
        if (!inspect_cell(call->arena, &inspector, subject, &cells[thread], &absence, error))
            return false;
    }
    fsh_view_across_threads(call->reply, code->kernel, subject->request.text, cells,
                            subject->request.radix);
    return true;
}

static bool has_range(const FshNode *node)
{
    return FSH_ANY(child, node->children,
                   node->kind == FSH_NODE_SUBSCRIPT && child->kind == FSH_NODE_RANGE);
}

/* A whole large tensor shrinks to its corner, but a range that was asked for never does. */
static bool fit_tile(const FshNode *node, FshTile *tile, GError **error)
{
    int64_t shape[FSH_MAX_RANK];
    for (int axis = 0; (uint64_t)fsh_tile_shape(tile, shape) > FSH_MOST_RECALLED; axis++) {
        if (has_range(node))
            return fsh_fail_at(
                error, node->position, FSH_ERROR_LIMIT,
                "`print` shows at most %d elements; narrow the ranges, or `store` the "
                "tensor after a run",
                FSH_MOST_RECALLED);
        int64_t kept = axis < tile->rank - 2 ? 1 : 2 * CORNER_SIDE;
        tile->stops[axis] = tile->starts[axis] + MIN(shape[axis], kept);
    }
    return true;
}

static bool print_places(FshCall *call, const FshInspector *inspector, const Subject *subject,
                         const FshBuffer *buffer, GError **error)
{
    const FshNode *node = subject->node;
    FshGrid grid = {.name = buffer->rank >= 0
                                ? fsh_arena_printf(call->arena, "%s.buffer", buffer->name)
                                : buffer->name,
                    .is_whole = has_range(node),
                    .radix = subject->request.radix,
                    .absence = "not written yet, or taken by another buffer"};
    if (!fsh_inspect_places(inspector, node, buffer, &grid.tile, error) ||
        !fit_tile(node, &grid.tile, error))
        return false;
    int64_t count = grid.tile.stops[0] - grid.tile.starts[0];
    FshRecalled *cells = FSH_NEW_ARRAY(call->arena, FshRecalled, count);
    for (int64_t i = 0; i < count; i++)
        cells[i].is_known = !fsh_read_place(&inspector->viewpoint, buffer, grid.tile.starts[0] + i,
                                            &cells[i].value);
    grid.cells = cells;
    fsh_view_grid(call->reply, &grid);
    return true;
}

static bool print_tile(FshCall *call, const FshPause *pause, const FshInspector *inspector,
                       const Subject *subject, GError **error)
{
    const FshNode *node = subject->node;
    FshGrid grid = {.is_whole = has_range(node), .radix = subject->request.radix};
    FshTile *tile = &grid.tile;
    if (!fsh_inspect_tile(inspector, node, tile, error))
        return false;
    bool is_global = fsh_whole_buffer(pause->source_map.program, tile->tensor);
    bool is_bare = node->kind == FSH_NODE_NAME && tile->rank > 0;
    grid.name = tile->tensor->name;
    int64_t shape[FSH_MAX_RANK];
    grid.absence = fsh_tile_shape(tile, shape) == 0 ? no_elements
                   : is_global                      ? "not written yet"
                   : inspector->viewpoint.point
                       ? "not stored by this block so far"
                       : "gone, since only global memory outlives a block; try `origin`";
    if (!is_global &&
        !fsh_check_stored(pause->source_map.program, tile->tensor, node->position, error))
        return false;
    if ((is_bare && !is_global && !fsh_narrow_to_stored(pause->debugger, tile, error)) ||
        !fit_tile(node, tile, error))
        return false;
    grid.cells = fsh_recall_tile(call->arena, pause->debugger, tile, error);
    if (!grid.cells)
        return false;
    const FshBlockState *block = pause->debugger->machine->block;
    if (is_bare || grid.is_whole)
        fsh_view_grid(call->reply, &grid);
    else
        fsh_view_cell(call->reply, block ? block->code->kernel : NULL,
                      fsh_element_text(call->arena, grid.name, tile->rank, tile->starts),
                      *grid.cells, grid.absence, grid.radix);
    return true;
}

static bool names_tensor(const FshInspector *inspector, const FshNode *node)
{
    const FshNode *name = node->kind == FSH_NODE_SUBSCRIPT ? node->children.items[0] : node;
    const FshBinding *binding =
        name->kind == FSH_NODE_NAME ? fsh_find_binding(&inspector->viewpoint, name->name) : NULL;
    return name->kind == FSH_NODE_NAME && !(binding && binding->variable) &&
           fsh_fusion_find(inspector->fusion, name->name).tensor;
}

static bool print_variables(FshCall *call, const FshPause *pause, GError **error)
{
    FshViewpoint viewpoint = fsh_debugger_viewpoint(pause->debugger);
    if (!check_running(&viewpoint, error))
        return false;
    fsh_view_variables(call->reply, &viewpoint);
    return true;
}

static bool print_last_run(FshCall *call, GError **error)
{
    Subject subject = {.request = read_request(call)};
    FshGrid grid = {.absence = no_elements, .radix = subject.request.radix};
    FshTile *tile = &grid.tile;
    if (!parse_subject(call->arena, &subject, error) ||
        !fsh_inspect_tile(&(FshInspector){.fusion = call->fusion}, subject.node, tile, error) ||
        !fsh_check_live(call->fusion, tile->tensor, subject.node->position, error) ||
        !fit_tile(subject.node, tile, error))
        return false;
    bool is_from_reference = false;
    g_autoptr(FshArray) array =
        fsh_last_run_values(call->session, tile->tensor, &is_from_reference, error);
    if (!array)
        return false;
    grid.name = tile->tensor->name;
    grid.is_whole = has_range(subject.node);
    grid.cells = fsh_array_tile(call->arena, array, tile);
    if (grid.is_whole || (subject.node->kind == FSH_NODE_NAME && tile->rank > 0))
        fsh_view_grid(call->reply, &grid);
    else
        fsh_view_cell(call->reply, NULL,
                      fsh_element_text(call->arena, grid.name, tile->rank, tile->starts),
                      *grid.cells, NULL, grid.radix);
    fsh_view_source_of_values(call->reply, tile->tensor, is_from_reference);
    return true;
}

static bool print_paused(FshCall *call, FshPause *pause, FshDisplay request, GError **error)
{
    FshInspector inspector = {call->fusion, fsh_debugger_viewpoint(pause->debugger),
                              .debugger = pause->debugger};
    Subject subject = {.request = request};
    if (!parse_subject(call->arena, &subject, error))
        return false;
    if (request.wants_all)
        return print_across_threads(call, inspector, &subject, error);
    const FshNode *node = subject.node;
    const FshBuffer *buffer = fsh_addressed_buffer(&inspector, node);
    if (buffer && !buffer->is_scalar && (node->kind != FSH_NODE_SUBSCRIPT || has_range(node)))
        return print_places(call, &inspector, &subject, buffer, error);
    if (!buffer && names_tensor(&inspector, node))
        return print_tile(call, pause, &inspector, &subject, error);
    FshRecalled cell = {0};
    const char *absence;
    if (!inspect_cell(call->arena, &inspector, &subject, &cell, &absence, error))
        return false;
    fsh_view_cell(call->reply, NULL, request.text, cell, absence, request.radix);
    return true;
}

static bool print(FshCall *call, GError **error)
{
    if (call->count > 0 && !fsh_is_paused(call->session))
        return fsh_has_last_run(call->session) ? print_last_run(call, error)
                                               : fsh_fail(error, FSH_ERROR_USAGE,
                                                          "there are no values yet; `run` makes "
                                                          "them, and `debug` pauses the kernel");
    FshPause *pause = fsh_session_pause(call->session, error);
    if (!pause)
        return false;
    return call->count == 0 ? print_variables(call, pause, error)
                            : print_paused(call, pause, read_request(call), error);
}

/* What has no value here, such as a variable that is out of scope, is no error. */
static json_t *show_display(FshCall *call, FshPause *pause, FshDisplay request)
{
    g_autoptr(FshReply) reply = fsh_reply_new();
    reply->wants_json = call->reply->wants_json;
    FshCall inner = *call;
    inner.reply = reply;
    g_autoptr(GError) cause = NULL;
    if (!print_paused(&inner, pause, request, &cause))
        fsh_view_cell(reply, NULL, request.text, (FshRecalled){0}, cause->message, request.radix);
    g_string_append_printf(call->reply->text, "%d: %s", request.number, reply->text->str);
    fsh_reply_set(reply, "display", json_integer(request.number));
    return json_incref(reply->json);
}

static void show_displays(FshCall *call, int first)
{
    const FshStops *stops = fsh_session_stops(call->session);
    FshPause *pause = fsh_session_pause(call->session, NULL);
    if (pause && first < stops->displays.count && fsh_debugger_viewpoint(pause->debugger).point)
        fsh_reply_set(
            call->reply, "displays",
            FSH_JSON_TABULATE(i, stops->displays.count - first,
                              show_display(call, pause, stops->displays.items[first + i])));
}

void fsh_show_displays(FshCall *call)
{
    show_displays(call, 0);
}

static bool display(FshCall *call, GError **error)
{
    FshStops *stops = fsh_session_stops(call->session);
    int first = call->count > 0 ? stops->displays.count : 0;
    if (call->count > 0) {
        FshDisplay request = read_request(call);
        FshStopFinder finder;
        if (!fsh_stop_finder(call, &finder, error) ||
            !fsh_check_expression(
                &finder, (FshWord){.text = request.text, .position = request.position}, error))
            return false;
        request.text = fsh_arena_strdup(stops->arena, request.text);
        request.number = ++stops->last_display;
        FSH_PUSH(stops->arena, stops->displays, request);
        fsh_reply_set(call->reply, "display", json_integer(request.number));
    }
    show_displays(call, first);
    bool is_shown = call->reply->text->len > 0;
    for (int i = first; !is_shown && i < stops->displays.count; i++)
        fsh_say(call->reply, "%d: %s, when a thread stops", stops->displays.items[i].number,
                stops->displays.items[i].text);
    if (stops->displays.count == 0)
        fsh_say(call->reply, "nothing is displayed");
    return true;
}

static bool undisplay(FshCall *call, GError **error)
{
    FshStops *stops = fsh_session_stops(call->session);
    __auto_type kept = stops->displays;
    for (int i = 0; i < call->count; i++) {
        int64_t number;
        if (!fsh_integer_argument(call, i, &number, error))
            return false;
        if (!FSH_ANY(request, stops->displays, request.number == number))
            return fsh_fail_at(error, call->words[i].position, FSH_ERROR_USAGE,
                               "there is no display %" PRId64 "; `display` shows them", number);
        kept = FSH_SELECT(stops->arena, request, kept, request.number != number);
    }
    kept.count *= call->count > 0;
    stops->displays = kept;
    fsh_say(call->reply, "%s left", fsh_count_text(call->arena, kept.count, "display"));
    return true;
}

static const FshCommand commands[] = {
    {"print", "[EXPR [all]]", print, .short_name = "p", .most_words = FSH_ANY_COUNT,
     .summary = "show a variable, an element or a tile of a paused kernel or the last run",
     .details = "  print                        every variable of the thread followed\n"
                "  print i0 * 4 + threadIdx.x   an expression, in that thread\n"
                "  print i0 all                 the same, in every thread of the block\n"
                "  print T[3, 5]                an element, in the tensor's own coordinates\n"
                "  print T[0:4, 8:]             a tile; a bare T is what there is of it\n"
                "  print T.buffer[17]           memory as the CUDA indexes it\n"
                "What is copied from the listed source means what it means there, casts included. "
                "Of a local or shared tensor it shows what this block has stored so far. With no "
                "kernel paused, it shows the elements that `store` would write.",
     .example = FSH_PAUSED_EXAMPLE "break Y\ncontinue\nprint E\nprint E all\nprint X[0:2, 0:4]"},
    {"print/x", "EXPR [all]", print, .short_name = "p/x", .least_words = 1,
     .most_words = FSH_ANY_COUNT, .summary = "print in hexadecimal; a real number shows its bits",
     .example = FSH_PAUSED_EXAMPLE "print/x (unsigned)threadIdx.x - 1\nprint/x X[0, 0:4]"},
    {"display", "[EXPR [all]]", display, .most_words = FSH_ANY_COUNT,
     .summary = "print an expression each time that the kernel stops",
     .details = "Without words it prints them all now. Displays last until `undisplay`.",
     .example = FSH_PAUSED_EXAMPLE "display E\nstep"},
    {"display/x", "EXPR [all]", display, .least_words = 1, .most_words = FSH_ANY_COUNT,
     .summary = "display in hexadecimal", .example = FSH_PAUSED_EXAMPLE "display/x E\nstep"},
    {"undisplay", "[NUMBER...]", undisplay, .summary = "remove displays, or all of them",
     .example = FSH_PAUSED_EXAMPLE "display E\nundisplay 1\nstep"},
    {0},
};

const FshCommandFamily fsh_print_commands = {"Printing values", commands};
