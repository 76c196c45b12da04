#include "inspect/stops.h"

#include "eval/names.h"
#include "inspect/cuda_syntax.h"
#include "inspect/inspect.h"

static void free_stops(void *stops)
{
    fsh_arena_free(((FshStops *)stops)->arena);
}

FshStops *fsh_session_stops(FshSession *session)
{
    static const FshSlot slot = {FSH_UNTIL_SESSION_ENDS, free_stops};
    FshStops *stops = fsh_session_get(session, &slot);
    if (!stops) {
        FshArena *arena = fsh_arena_new();
        stops = FSH_NEW(arena, FshStops);
        stops->arena = arena;
        fsh_session_put(session, &slot, stops);
    }
    return stops;
}

bool fsh_stop_finder(FshCall *call, FshStopFinder *finder, GError **error)
{
    *finder = (FshStopFinder){.arena = call->arena, .fusion = call->fusion};
    if (fsh_is_paused(call->session)) {
        FshPause *pause = fsh_session_pause(call->session, error);
        if (pause)
            *finder =
                (FshStopFinder){call->arena, call->fusion, &pause->source_map, pause->debugger};
        return pause;
    }
    const FshProgram *program = fsh_session_program(call->session, call->reply, error);
    if (!program)
        return false;
    FshSourceMap source_map = fsh_source_map(call->arena, program);
    finder->source_map = fsh_arena_copy(call->arena, &source_map, sizeof source_map);
    return true;
}

static FshInspector inspector_of(const FshStopFinder *finder)
{
    FshInspector inspector = {.fusion = finder->fusion,
                              .debugger = finder->debugger,
                              .program = finder->source_map->program};
    if (finder->debugger)
        inspector.viewpoint = fsh_debugger_viewpoint(finder->debugger);
    return inspector;
}

typedef struct {
    const FshFusion *fusion;
    const FshNode *node;
} Formula;

/* What is not in scope, or has no value yet, is no mistake in a watched expression. */
static bool evaluate_watched(const void *data, const FshViewpoint *viewpoint, FshValue *value,
                             GError **error G_GNUC_UNUSED)
{
    const Formula *formula = data;
    return fsh_inspect_value(&(FshInspector){.fusion = formula->fusion, .viewpoint = *viewpoint},
                             formula->node, value, NULL);
}

/* A condition on something that has no value yet does not hold. */
static bool evaluate_condition(const void *data, const FshViewpoint *viewpoint, FshValue *value,
                               GError **error)
{
    const Formula *formula = data;
    g_autoptr(GError) cause = NULL;
    if (fsh_inspect_value(&(FshInspector){.fusion = formula->fusion, .viewpoint = *viewpoint},
                          formula->node, value, &cause))
        return true;
    return cause->code != FSH_ERROR_FAULT && fsh_fail(error, cause->code, "%s", cause->message);
}

static const Formula *read_formula(const FshStopFinder *finder, FshWord text, GError **error)
{
    Formula formula = {finder->fusion,
                       fsh_parse_inspected(finder->arena, text.text, text.position, error)};
    FshInspector inspector = inspector_of(finder);
    return formula.node && fsh_check_names(&inspector, formula.node, error)
               ? fsh_arena_copy(finder->arena, &formula, sizeof formula)
               : NULL;
}

bool fsh_check_expression(const FshStopFinder *finder, FshWord text, GError **error)
{
    return read_formula(finder, text, error);
}

static const char *tensor_at(const FshSourceMap *source_map, const FshStmt *stmt)
{
    const FshTensor *tensor = fsh_stmt_tensor(source_map->program, stmt);
    return tensor ? tensor->name : "";
}

/* How well a statement stands for the one that a request was at; 0 if not at all. Variables are
 * renumbered by any change, so the tensor and the kind of statement count without the text. */
static int likeness(const FshSourceMap *source_map, const FshStmt *stmt,
                    const FshLineAnchor *anchor)
{
    if (!fsh_is_stop(stmt) || !g_str_equal(tensor_at(source_map, stmt), anchor->tensor))
        return 0;
    if (g_str_equal(fsh_line_text(source_map, stmt), anchor->text))
        return 3;
    if (!*anchor->tensor)
        return 0;
    return stmt->kind == anchor->kind ? 2 : stmt->target.buffer != NULL;
}

static bool follow_anchor(const FshStopFinder *finder, const FshLineAnchor *anchor,
                          FshBreakpoint *breakpoint, GError **error)
{
    int best = 0;
    FSH_EACH (stmt, finder->source_map->listing->statements) {
        int score = likeness(finder->source_map, stmt, anchor);
        if (score > best || (score > 0 && score == best &&
                             abs(stmt->position.line - anchor->line) <
                                 abs(breakpoint->stmt->position.line - anchor->line))) {
            best = score;
            breakpoint->stmt = stmt;
        }
    }
    return best > 0 ||
           fsh_fail(error, FSH_ERROR_USAGE, "the kernel no longer has its line, %s", anchor->text);
}

/* As in gdb, a line without a statement stands for the next that has one. */
static bool find_line(const FshStopFinder *finder, FshWord place, FshBreakpoint *breakpoint,
                      GError **error)
{
    const FshListing *listing = finder->source_map->listing;
    int line;
    if (!fsh_read_line_number(listing, &place, &line, error))
        return false;
    for (; line <= listing->lines.count && !fsh_is_stop(breakpoint->stmt); line++)
        breakpoint->stmt = listing->statements.items[line - 1];
    return fsh_is_stop(breakpoint->stmt) ||
           fsh_fail_at(error, place.position, FSH_ERROR_USAGE,
                       "no statement runs at or after this line; `list` shows the source");
}

static const FshStmt *first_stop(FshBlock body)
{
    return FSH_FIND(stmt, body, fsh_is_stop(stmt));
}

/* Of a device function or a kernel. */
static const FshStmt *function_entry(const FshProgram *program, const char *name)
{
    FSH_EACH (function, program->functions)
        if (strcmp(function->name, name) == 0)
            return first_stop(function->body);
    FSH_EACH (kernel, program->kernels)
        if (strcmp(kernel->name, name) == 0)
            return first_stop(kernel->body);
    return NULL;
}

static bool refuse_place(const FshStopFinder *finder, FshWord place, GError **error)
{
    const FshProgram *program = finder->source_map->program;
    FshSuggestion suggestion = {.word = place.text};
    fsh_suggest_tensors(&suggestion, finder->fusion);
    g_autoptr(GString) hint = g_string_new("the functions are");
    FSH_EACH (kernel, program->kernels)
        g_string_append_printf(hint, " %s", kernel->name);
    FSH_EACH (function, program->functions)
        g_string_append_printf(hint, " %s", function->name);
    fsh_fail_unknown(error, "tensor or function", &suggestion, hint->str);
    return fsh_locate_error(error, place.position);
}

static bool find_place(const FshStopFinder *finder, FshStopRequest *request, FshArena *lasting,
                       FshBreakpoint *breakpoint, GError **error)
{
    const FshSourceMap *source_map = finder->source_map;
    FshWord place = request->place;
    if (g_ascii_isdigit(*place.text) || *place.text == '-') {
        if (!(request->anchor.text ? follow_anchor(finder, &request->anchor, breakpoint, error)
                                   : find_line(finder, place, breakpoint, error)))
            return false;
        const FshStmt *stmt = breakpoint->stmt;
        const char *text = fsh_line_text(source_map, stmt);
        if (lasting && (request->anchor.line != stmt->position.line ||
                        g_strcmp0(request->anchor.text, text) != 0))
            request->anchor =
                (FshLineAnchor){stmt->position.line, stmt->kind, fsh_arena_strdup(lasting, text),
                                fsh_arena_strdup(lasting, tensor_at(source_map, stmt))};
        return true;
    }
    breakpoint->stmt = function_entry(source_map->program, place.text);
    if (breakpoint->stmt)
        return true;
    const FshTensor *tensor = fsh_fusion_find(finder->fusion, place.text).tensor;
    breakpoint->tensor = tensor ? tensor : fsh_find_printed_tensor(finder->fusion, place.text);
    if (!breakpoint->tensor)
        return refuse_place(finder, place, error);
    return fsh_check_live(finder->fusion, breakpoint->tensor, place.position, error) &&
           fsh_check_stored(source_map->program, breakpoint->tensor, place.position, error);
}

/* Subscripts that use the kernel's variables mean the elements that they meant when they were
 * typed. */
static bool find_tile(const FshStopFinder *finder, FshStopRequest *request, const FshNode *node,
                      FshTile *tile, GError **error)
{
    FshInspector inspector = inspector_of(finder);
    if (!request->number)
        return fsh_inspect_tile(&inspector, node, tile, error) && (request->tile = *tile, true);
    inspector.viewpoint = (FshViewpoint){0};
    inspector.debugger = NULL;
    if (fsh_inspect_tile(&inspector, node, tile, NULL))
        return true;
    const FshTensor *tensor = tile->tensor;
    int64_t shape[FSH_MAX_RANK];
    *tile = request->tile;
    tile->tensor = tensor;
    return (fsh_tensor_shape(tensor, shape) == tile->rank &&
            fsh_is_within(tile->rank, shape, tile->starts)) ||
           fsh_fail(error, FSH_ERROR_USAGE, "%s no longer has that element", tensor->name);
}

static bool find_watched(const FshStopFinder *finder, FshStopRequest *request,
                         FshBreakpoint *breakpoint, GError **error)
{
    FshWord place = request->place;
    const Formula *formula = read_formula(finder, place, error);
    if (!formula)
        return false;
    const FshNode *node = formula->node;
    const FshNode *name = node->kind == FSH_NODE_SUBSCRIPT ? node->children.items[0] : node;
    if (name->kind != FSH_NODE_NAME || !fsh_fusion_find(finder->fusion, name->name).tensor) {
        breakpoint->changing = (FshFormula){evaluate_watched, formula};
        return request->kind == FSH_WATCH_WRITES ||
               fsh_fail_at(
                   error, place.position, FSH_ERROR_USAGE,
                   "only a tensor's reads can be watched; `watch` stops when a variable changes");
    }
    breakpoint->watches_reads = request->kind != FSH_WATCH_WRITES;
    breakpoint->watches_writes = request->kind != FSH_WATCH_READS;
    if (!find_tile(finder, request, node, &breakpoint->watched, error))
        return false;
    const FshTensor *tensor = breakpoint->watched.tensor;
    fsh_tile_unexpand(&breakpoint->watched);
    return (tensor->is_input && breakpoint->watches_reads) ||
           fsh_check_stored(finder->source_map->program, tensor, place.position, error);
}

bool fsh_find_stop(const FshStopFinder *finder, FshStopRequest *request, FshArena *lasting,
                   FshBreakpoint *breakpoint, GError **error)
{
    *breakpoint = (FshBreakpoint){.number = request->number, .counts = &request->counts};
    if (!(request->kind == FSH_BREAK ? find_place(finder, request, lasting, breakpoint, error)
                                     : find_watched(finder, request, breakpoint, error)))
        return false;
    if (request->condition.text)
        breakpoint->condition =
            (FshFormula){evaluate_condition, read_formula(finder, request->condition, error)};
    return !request->condition.text || breakpoint->condition.data;
}

FshBreakpointList fsh_arm_stops(const FshStopFinder *finder, FshStops *stops, FshReply *reply)
{
    FshBreakpointList armed = {0};
    FSH_EACH (request, stops->requests) {
        g_autoptr(GError) obstacle = NULL;
        int line = request->anchor.line;
        FshBreakpoint breakpoint;
        bool is_found = fsh_find_stop(finder, request, stops->arena, &breakpoint, &obstacle);
        if (is_found && request->is_enabled)
            FSH_PUSH(finder->arena, armed, breakpoint);
        if (is_found && request->anchor.line != line)
            fsh_note(reply, "breakpoint %d has moved to line %d: %s", request->number,
                     request->anchor.line, request->anchor.text);
        if (!is_found && g_strcmp0(request->obstacle, obstacle->message) != 0) {
            request->obstacle = fsh_arena_strdup(stops->arena, obstacle->message);
            fsh_note(reply, "%s %d is pending: %s", fsh_stop_kind_name(request->kind),
                     request->number, request->obstacle);
        }
        request->obstacle = is_found ? NULL : request->obstacle;
    }
    return armed;
}

FshStopRequest *fsh_stop_numbered(const FshStops *stops, int64_t number)
{
    return FSH_FIND(request, stops->requests, request->number == number);
}

void fsh_delete_stop(FshStops *stops, const FshStopRequest *request)
{
    stops->requests = FSH_SELECT(stops->arena, other, stops->requests, other != request);
}
