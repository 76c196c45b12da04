/* Where a paused kernel is. */
#include "view/debug.h"

#include "ir/notation.h"

static const char *const reason_names[] = {
    [FSH_STOP_ARRIVED] = "step",          [FSH_STOP_BREAKPOINT] = "breakpoint",
    [FSH_STOP_WATCHPOINT] = "watchpoint", [FSH_STOP_FAULT] = "fault",
    [FSH_STOP_FINISHED] = "finished",     [FSH_STOP_BEGINNING] = "beginning",
};

static void say_touches(FshReply *reply, const FshSourceMap *source_map,
                        const FshViewpoint *viewpoint)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *touches = json_array();
    const char *last_verb = "";
    bool is_past = viewpoint->point->is_after;
    FshTouchList list = fsh_statement_touches(reply->arena, viewpoint);
    FSH_EACH (touch, list) {
        const char *verb = touch.is_write ? (is_past ? "wrote " : "writes ")
                           : is_past      ? "read "
                                          : "reads ";
        bool is_same = strcmp(verb, last_verb) == 0;
        g_string_append_printf(text, "%s%s%s",
                               text->len == 0 ? ""
                               : is_same      ? ", "
                                              : "; ",
                               is_same ? "" : verb, fsh_touched_text(reply->arena, &touch));
        if (touch.width > 1)
            g_string_append_printf(text, " and the next %d", touch.width - 1);
        last_verb = verb;
        touch.moment.stmt = NULL;
        json_t *json = fsh_touch_json(source_map, &touch);
        FshValue value;
        if (!touch.is_write && !is_past && touch.width == 1 &&
            !fsh_read_place(viewpoint, touch.buffer, touch.index, &value)) {
            g_string_append_printf(text, " = %s", fsh_number_text(reply->arena, value));
            json_object_set_new(json, "value", fsh_number_json(value));
        }
        json_array_append_new(touches, json);
    }
    if (text->len > 0)
        fsh_say(reply, "      %s", text->str);
    fsh_reply_set(reply, "elements", touches);
}

static void say_thread(FshReply *reply, const FshSourceMap *source_map,
                       const FshViewpoint *viewpoint)
{
    const FshBlockState *block = viewpoint->machine->block;
    FshMoment moment = fsh_viewpoint_moment(viewpoint);
    const char *activity = "";
    if (block->mask->count < block->code->thread_count)
        activity =
            fsh_arena_printf(reply->arena, "; %d of %d threads are here%s", block->mask->count,
                             block->code->thread_count,
                             fsh_is_active(block, moment.thread) ? "" : ", but not this one");
    fsh_say(reply, "%s, %s line %d%s", fsh_thread_text(source_map, &moment),
            viewpoint->point->is_after ? "just after" : "at", moment.stmt->position.line, activity);
}

static void set_position(FshReply *reply, const FshSourceMap *source_map,
                         const FshViewpoint *viewpoint)
{
    const FshBlockState *block = viewpoint->machine->block;
    FshMoment moment = fsh_viewpoint_moment(viewpoint);
    json_object_update_new(reply->json, fsh_moment_json(source_map, &moment));
    fsh_reply_set(reply, "executed", json_boolean(viewpoint->point->is_after));
    fsh_reply_set(reply, "active", json_boolean(fsh_is_active(block, moment.thread)));
    fsh_reply_set(reply, "active_threads", json_integer(block->mask->count));
}

static void say_watchpoint(FshReply *reply, const FshSourceMap *source_map, const FshStop *stop,
                           const FshStopRequest *request)
{
    FshArena *arena = reply->arena;
    const FshTouch *touch = &stop->touch;
    const char *rest = "";
    if (touch->buffer && !touch->is_write)
        rest = fsh_arena_printf(arena, ", read at line %d", touch->moment.stmt->position.line);
    else if (stop->had_value)
        rest = fsh_arena_printf(arena, "; %s %s", touch->buffer ? "its place held" : "it was",
                                fsh_number_text(arena, stop->old_value));
    fsh_say(reply, "%s %d: %s = %s%s", fsh_stop_kind_name(request->kind), request->number,
            touch->buffer ? fsh_touched_text(arena, touch) : request->place.text,
            fsh_number_text(arena, touch->value), rest);
    if (touch->buffer)
        fsh_reply_set(reply, touch->is_write ? "write" : "read", fsh_touch_json(source_map, touch));
    fsh_reply_set(reply, "value", fsh_number_json(touch->value));
    fsh_reply_set(reply, "old_value",
                  stop->had_value ? fsh_number_json(stop->old_value) : json_null());
}

void fsh_view_stop(FshReply *reply, const FshSourceMap *source_map, const FshDebugger *debugger,
                   const FshStop *stop, const FshMoment *previous, FshStopRequestList requests)
{
    FshViewpoint viewpoint = fsh_debugger_viewpoint(debugger);
    fsh_reply_set(reply, "stop",
                  json_string(reason_names[viewpoint.point ? stop->reason : FSH_STOP_FINISHED]));
    if (!viewpoint.point) {
        fsh_say(reply, "the kernel has finished%s",
                FSH_ANY(request, requests, request->is_enabled)
                    ? "; `reverse_continue` goes back to a breakpoint or watchpoint"
                    : "");
        return;
    }
    const FshStopRequest *hit = FSH_FIND(request, requests, request->number == stop->breakpoint);
    if (hit)
        fsh_reply_set(reply, "breakpoint", json_integer(hit->number));
    if (hit && stop->reason == FSH_STOP_WATCHPOINT)
        say_watchpoint(reply, source_map, stop, hit);
    else if (hit)
        fsh_say(reply, "%sbreakpoint %d", hit->is_temporary ? "temporary " : "", hit->number);
    else if (stop->reason == FSH_STOP_BEGINNING)
        fsh_say(reply, "this is the beginning; nothing ran before it");

    FshMoment moment = fsh_viewpoint_moment(&viewpoint);
    if (stop->reason != FSH_STOP_ARRIVED || !previous || previous->kernel != moment.kernel ||
        previous->block != moment.block || previous->thread != moment.thread)
        say_thread(reply, source_map, &viewpoint);
    const FshPoint *caller = viewpoint.point->caller;
    if (caller && (!previous || previous->call != moment.call || previous->call == previous->stmt))
        fsh_say(reply, "in %s, called from line %d", caller->stmt->function->name,
                caller->stmt->position.line);
    set_position(reply, source_map, &viewpoint);
    fsh_say(reply, "%4d  %s", moment.stmt->position.line, fsh_line_text(source_map, moment.stmt));
    say_touches(reply, source_map, &viewpoint);
}

static void say_frames(FshReply *reply, const FshSourceMap *source_map,
                       const FshViewpoint *viewpoint)
{
    json_t *frames = json_array();
    for (const FshPoint *point = viewpoint->point; point; point = point->caller) {
        const char *function = point->caller ? point->caller->stmt->function->name
                                             : viewpoint->machine->block->code->kernel->name;
        int line = point->stmt->position.line;
        fsh_say(reply, "#%d  %s, line %d: %s", viewpoint->point->depth - point->depth, function,
                line, fsh_line_text(source_map, point->stmt));
        json_array_append_new(frames, json_pack("{ss si}", "function", function, "line", line));
    }
    fsh_reply_set(reply, "frames", frames);
}

static void say_loops(FshReply *reply, const FshViewpoint *viewpoint)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *loops = json_array();
    for (const FshBinding *binding = viewpoint->point->scope; binding;
         binding = binding->previous) {
        const FshVariable *variable = binding->variable;
        FshValue value;
        const FshAxis *looped =
            variable ? *fsh_loop_axis(viewpoint->machine->program, variable) : NULL;
        if (!looped || !fsh_read_binding(viewpoint, binding, &value))
            continue;
        const char *axis = fsh_axis_text(reply->arena, looped);
        g_string_prepend(text, fsh_arena_printf(reply->arena, "%s = %" PRId64 " over %s%s",
                                                variable->name, value.integer, axis,
                                                text->len ? ", " : ""));
        json_array_insert_new(loops, 0,
                              json_pack("{ss sI ss}", "variable", variable->name, "value",
                                        (json_int_t)value.integer, "axis", axis));
    }
    if (text->len > 0)
        fsh_say(reply, "      in loops %s", text->str);
    fsh_reply_set(reply, "loops", loops);
}

void fsh_view_where(FshReply *reply, const FshSourceMap *source_map, const FshDebugger *debugger)
{
    FshViewpoint viewpoint = fsh_debugger_viewpoint(debugger);
    if (!viewpoint.point) {
        fsh_view_stop(reply, source_map, debugger, &(FshStop){0}, NULL, (FshStopRequestList){0});
        return;
    }
    say_thread(reply, source_map, &viewpoint);
    set_position(reply, source_map, &viewpoint);
    say_frames(reply, source_map, &viewpoint);
    say_touches(reply, source_map, &viewpoint);
    say_loops(reply, &viewpoint);
    FshMoment moment = fsh_viewpoint_moment(&viewpoint);
    const FshOrigin *origin = fsh_moment_origin(&moment);
    if (origin)
        fsh_say(reply, "      %s", fsh_provenance_text(reply->arena, origin));
}

void fsh_view_lines(FshReply *reply, const FshSourceMap *source_map, int first, int last,
                    int present)
{
    json_t *lines = json_array();
    for (int line = first; line <= last; line++) {
        const char *code = source_map->listing->lines.items[line - 1];
        fsh_say(reply, "%2s%4d%s%s", line == present ? "=>" : "", line, *code ? "  " : "", code);
        json_array_append_new(lines, json_pack("{si ss}", "line", line, "code", code));
    }
    fsh_reply_set(reply, "lines", lines);
    fsh_reply_set(reply, "line", present ? json_integer(present) : json_null());
}

const char *fsh_stop_kind_name(FshStopKind kind)
{
    static const char *const names[] = {[FSH_BREAK] = "breakpoint",
                                        [FSH_WATCH_WRITES] = "watchpoint",
                                        [FSH_WATCH_READS] = "read watchpoint",
                                        [FSH_WATCH_ACCESSES] = "access watchpoint"};
    return names[kind];
}

static const char *title_of(FshArena *arena, const FshStopRequest *request)
{
    return fsh_arena_printf(arena, "%s%s %d", request->is_temporary ? "temporary " : "",
                            fsh_stop_kind_name(request->kind), request->number);
}

static const char *request_text(FshArena *arena, const FshStopRequest *request)
{
    const char *place =
        request->anchor.text ? fsh_integer_text(arena, request->anchor.line) : request->place.text;
    return request->condition.text
               ? fsh_arena_printf(arena, "%s if %s", place, request->condition.text)
               : place;
}

void fsh_view_breakpoint(FshReply *reply, const FshSourceMap *source_map,
                         const FshStopRequest *request, const FshStmt *stmt)
{
    FshArena *arena = reply->arena;
    fsh_reply_set(reply, "breakpoint", json_integer(request->number));
    if (!stmt) {
        fsh_say(reply, "%s on %s", title_of(arena, request), request_text(arena, request));
        return;
    }
    fsh_say(reply, "%s at line %d: %s", title_of(arena, request), stmt->position.line,
            fsh_line_text(source_map, stmt));
    fsh_reply_set(reply, "line", json_integer(stmt->position.line));
}

void fsh_view_breakpoints(FshReply *reply, FshStopRequestList requests)
{
    FshArena *arena = reply->arena;
    json_t *list = json_array();
    FSH_EACH (request, requests) {
        FshHitCounts counts = request->counts;
        FshTextList parts = {0};
        FSH_PUSH(arena, parts,
                 fsh_arena_printf(arena, "%s on %s", title_of(arena, request),
                                  request_text(arena, request)));
        if (!request->is_enabled)
            FSH_PUSH(arena, parts, "disabled");
        if (counts.hits > 0)
            FSH_PUSH(arena, parts, fsh_count_text(arena, counts.hits, "hit"));
        if (counts.ignored > 0)
            FSH_PUSH(arena, parts,
                     fsh_arena_printf(arena, "ignores the next %" PRId64, counts.ignored));
        if (request->obstacle)
            FSH_PUSH(arena, parts, fsh_arena_printf(arena, "pending: %s", request->obstacle));
        fsh_say(reply, "%s", fsh_join(arena, parts, "; "));
        json_array_append_new(
            list, json_pack("{si ss ss sb sb sI sI ss?}", "breakpoint", request->number, "kind",
                            fsh_stop_kind_name(request->kind), "text", request_text(arena, request),
                            "enabled", request->is_enabled, "temporary", request->is_temporary,
                            "hits", (json_int_t)counts.hits, "ignore", (json_int_t)counts.ignored,
                            "pending", request->obstacle));
    }
    if (requests.count == 0)
        fsh_say(reply, "no breakpoints or watchpoints");
    fsh_reply_set(reply, "breakpoints", list);
}
