/* Looking into a simulated run: print, origin and profile. */
#include "inspect/inspect.h"
#include "inspect/quotation.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "running/run.h"
#include "session/arguments.h"
#include "view/grid.h"
#include "view/origin.h"
#include "view/profile.h"
#include "view/run.h"

enum { LINKS_ON_A_SCREEN = 4, CORNER_SIDE = 16 };

static const char no_elements[] = "no element lies there";

/* An expression, perhaps followed by the word `all`. */
typedef struct {
    const char *text;
    const FshNode *node;
    const FshExpr *quoted; /* if it is a part of the present line; `node` may then be NULL */
    bool wants_all;
} Subject;

/* `viewpoint` is NULL unless the present line may be quoted. */
static bool read_subject(FshCall *call, const FshViewpoint *viewpoint, Subject *subject,
                         GError **error)
{
    const FshWord *first = &call->words[0];
    const FshWord *last = &call->words[call->count - 1];
    char *text = fsh_arena_strdup(call->arena, first->rest);
    *subject = (Subject){.wants_all = call->count > 1 && fsh_same_word(last->text, "all")};
    if (subject->wants_all)
        text[strlen(text) - strlen(last->rest)] = '\0';
    subject->text = g_strchomp(text);
    const FshNode *node = fsh_parse_expression(call->arena, text, first->position, NULL);
    /* Names and elements have answers of their own, which say more. */
    if (viewpoint && (!node || (node->kind != FSH_NODE_NAME && node->kind != FSH_NODE_SUBSCRIPT)))
        subject->quoted = fsh_quoted_expr(call->arena, viewpoint, text);
    subject->node = node;
    return node || subject->quoted ||
           fsh_parse_expression(call->arena, text, first->position, error);
}

/* False on a mistake in the expression; what merely has no value gives `*absence`. */
static bool inspect_cell(FshArena *arena, const FshInspector *inspector, const Subject *subject,
                         FshRecalled *cell, const char **absence, GError **error)
{
    GError *cause = NULL;
    cell->is_known = subject->quoted
                         ? fsh_inspect_expr(inspector, subject->quoted, &cell->value, &cause)
                         : fsh_inspect_value(inspector, subject->node, &cell->value, &cause);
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
    fsh_view_across_threads(call->reply, code->kernel, subject->text, cells);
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

static bool print_places(FshCall *call, const FshInspector *inspector, const FshNode *node,
                         const FshBuffer *buffer, GError **error)
{
    FshGrid grid = {.name = buffer->rank >= 0
                                ? fsh_arena_printf(call->arena, "%s.buffer", buffer->name)
                                : buffer->name,
                    .is_whole = has_range(node),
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
                       const FshNode *node, GError **error)
{
    FshGrid grid = {.is_whole = has_range(node)};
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
                      *grid.cells, grid.absence);
    return true;
}

static bool names_tensor(const FshInspector *inspector, const FshNode *node)
{
    if (node->kind != FSH_NODE_NAME)
        return node->kind == FSH_NODE_SUBSCRIPT;
    const FshBinding *binding = fsh_find_binding(&inspector->viewpoint, node->name);
    return !(binding && binding->variable) && fsh_fusion_find(inspector->fusion, node->name).tensor;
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
    Subject subject;
    FshGrid grid = {.absence = no_elements};
    FshTile *tile = &grid.tile;
    if (!read_subject(call, NULL, &subject, error) ||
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
                      *grid.cells, NULL);
    fsh_view_source_of_values(call->reply, tile->tensor, is_from_reference);
    return true;
}

static bool print(FshCall *call, GError **error)
{
    if (call->count > 0 && !fsh_is_paused(call->session))
        return fsh_has_last_run(call->session) ? print_last_run(call, error)
                                               : fsh_fail(error, FSH_ERROR_USAGE,
                                                          "there are no values yet; `run` makes "
                                                          "them, and `debug` pauses the kernel");
    Subject subject;
    FshPause *pause = fsh_session_pause(call->session, error);
    if (pause && call->count == 0)
        return print_variables(call, pause, error);
    if (!pause)
        return false;
    FshInspector inspector = {call->fusion, fsh_debugger_viewpoint(pause->debugger),
                              pause->debugger};
    if (!read_subject(call, &inspector.viewpoint, &subject, error))
        return false;
    if (subject.wants_all)
        return print_across_threads(call, inspector, &subject, error);
    const FshNode *node = subject.quoted ? NULL : subject.node;
    const FshBuffer *buffer = node ? fsh_addressed_buffer(&inspector, node) : NULL;
    if (buffer && !buffer->is_scalar && (node->kind != FSH_NODE_SUBSCRIPT || has_range(node)))
        return print_places(call, &inspector, node, buffer, error);
    if (node && !buffer && names_tensor(&inspector, node))
        return print_tile(call, pause, &inspector, node, error);
    FshRecalled cell = {0};
    const char *absence;
    if (!inspect_cell(call->arena, &inspector, &subject, &cell, &absence, error))
        return false;
    fsh_view_cell(call->reply, NULL, subject.text, cell, absence);
    return true;
}

static bool origin(FshCall *call, GError **error)
{
    FshSession *session = call->session;
    Subject subject;
    FshTile tile;
    int64_t shape[FSH_MAX_RANK];
    if (!read_subject(call, NULL, &subject, error) ||
        !fsh_inspect_tile(&(FshInspector){.fusion = call->fusion}, subject.node, &tile, error))
        return false;
    FshPosition position = subject.node->position;
    if (fsh_tile_shape(&tile, shape) != 1)
        return fsh_fail_at(error, position, FSH_ERROR_USAGE,
                           "name one element of %s, with a subscript for each axis",
                           tile.tensor->name);
    const FshProgram *program = fsh_launchable_program(session, call->reply, error);
    if (!program || !fsh_check_stored(program, tile.tensor, position, error))
        return false;

    fsh_tile_unexpand(&tile);
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, program, error);
    FshOriginQuery query = {tile.tensor, tile.starts,
                            subject.wants_all || call->reply->wants_json ? INT_MAX
                                                                         : LINKS_ON_A_SCREEN};
    const FshWriteLink *link;
    if (!memory || !fsh_trace_origin(call->arena, program, memory, fsh_session_progress(session),
                                     &query, &link, error))
        return false;
    if (!link)
        return fsh_fail_at(
            error, position, FSH_ERROR_FAULT,
            "no thread writes %s: nothing needs it, or the kernel faults first",
            fsh_element_text(call->arena, tile.tensor->name, tile.rank, tile.starts));
    FshSourceMap source_map = fsh_source_map(call->arena, program);
    fsh_view_origin(call->reply, &source_map, link);
    return true;
}

static bool profile(FshCall *call, GError **error)
{
    const FshTensor *only = call->count > 0 ? fsh_live_tensor_argument(call, 0, error) : NULL;
    if (call->count > 0 && !only)
        return false;
    const FshProgram *program = fsh_launchable_program(call->session, call->reply, error);
    g_autoptr(FshGlobalMemory) memory =
        program ? fsh_session_memory_to_measure(call->session, program, error) : NULL;
    FshSimOptions options = fsh_session_sim_options(call->session);
    const FshProfile *counts =
        memory ? fsh_profile(call->arena, program, memory, &options, error) : NULL;
    if (!counts)
        return false;
    FshSourceMap source_map = fsh_source_map(call->arena, program);
    fsh_view_profile(call->reply, &source_map, counts, only);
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
                "What is copied from the present line means what it means there. "
                "Of a local or shared tensor it shows what this block has stored so far. With no "
                "kernel paused, it shows the elements that `store` would write.",
     .example = FSH_PAUSED_EXAMPLE "break Y\ncontinue\nprint E\nprint E all\nprint X[0:2, 0:4]"},
    {"origin", "T [all]", origin,
     .summary = "trace T[i, j] back to its thread, line, index and scheduling statements",
     .details = "It follows what the writer read for a screen, or with `all` to the inputs. It "
                "runs without the checkers, so it also answers for a kernel that races.",
     .example = FSH_KERNEL_EXAMPLE "origin Y[2, 5]"},
    {"profile", "[T]", profile,
     .summary = "count bytes, sectors and bank conflicts for each tensor and line",
     .details = "A request is one warp's execution of one access. Global memory moves sectors of "
                "32 bytes; shared memory has 32 banks of 4. The least bytes are each needed input "
                "element and each output element once. Caches are not modelled. With T, the tables "
                "have that tensor alone.",
     .example = FSH_KERNEL_EXAMPLE "profile"},
    {0},
};

const FshCommandFamily fsh_probing_commands = {"Looking into a run", commands};
