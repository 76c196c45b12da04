/* Shows the result of an import. */
#include "view/import.h"

#include "ir/notation.h"
#include "nvfuser/paste.h"

enum { MOST_NAMES = 8 };

static void append_names(GString *text, const char *label, json_t *names)
{
    int count = (int)json_array_size(names);
    g_string_append_printf(text, "%s%s", label, count ? "" : " none");
    for (int i = 0; i < MIN(count, MOST_NAMES); i++)
        g_string_append_printf(text, " %s", json_string_value(json_array_get(names, i)));
    if (count > MOST_NAMES)
        g_string_append_printf(text, " and %d more", count - MOST_NAMES);
}

static void show_skipped(FshReply *reply, FshIntList lines)
{
    json_t *numbers = json_array();
    g_autoptr(GString) ranges = g_string_new(NULL);
    for (int i = 0; i < lines.count; i++) {
        json_array_append_new(numbers, json_integer(lines.items[i]));
        bool follows = i > 0 && lines.items[i - 1] + 1 == lines.items[i];
        bool leads = i + 1 < lines.count && lines.items[i] + 1 == lines.items[i + 1];
        if (!follows || !leads)
            g_string_append_printf(ranges, "%s%d", follows ? "-" : i ? ", " : "", lines.items[i]);
    }
    fsh_reply_set(reply, "skipped_lines", numbers);
    if (lines.count)
        fsh_say(reply, "skipped %s %s", lines.count == 1 ? "line" : "lines", ranges->str);
}

static void show_segments(FshReply *reply, const FshImport *import)
{
    FshArena *arena = reply->arena;
    json_t *segments = json_array();
    FSH_EACH (segment, import->segments) {
        json_array_append_new(
            segments,
            json_pack("{s:i, s:s?, s:s?, s:b, s:b, s:i, s:o}", "group", segment.group, "scheduler",
                      segment.scheduler, "kernel", segment.kernel, "aten", segment.is_aten,
                      "scheduled", segment.is_scheduled, "axis_offset", segment.number_offset,
                      "outputs", FSH_JSON_ARRAY(name, segment.outputs, json_string(name))));
        FshTextList facts = {0};
        if (segment.is_aten)
            FSH_PUSH(arena, facts, "ATen's, so fsh schedules and computes it");
        else if (segment.kernel || segment.scheduler)
            FSH_PUSH(arena, facts, segment.kernel ? segment.kernel : segment.scheduler);
        if (!segment.is_aten && !segment.is_scheduled)
            FSH_PUSH(arena, facts, "without its schedule");
        if (segment.number_offset)
            FSH_PUSH(arena, facts,
                     fsh_arena_printf(arena, "axis numbers plus %d", segment.number_offset));
        if (segment.outputs.count)
            FSH_PUSH(arena, facts,
                     fsh_arena_printf(arena, "makes %s", fsh_join(arena, segment.outputs, " ")));
        fsh_say(reply, "  g%d: %s", MAX(segment.group, 0), fsh_join(arena, facts, "; "));
    }
    fsh_reply_set(reply, "segments", segments);
}

void fsh_show_import(FshReply *reply, const FshImport *import, const char *file,
                     const FshFusion *fusion)
{
    json_t *inputs = json_array();
    json_t *outputs = json_array();
    FSH_EACH (input, fusion->inputs)
        json_array_append_new(inputs,
                              json_string(input.tensor ? input.tensor->name : input.scalar->name));
    FSH_EACH (output, fusion->outputs)
        json_array_append_new(outputs, json_string(output->name));
    g_autoptr(GString) names = g_string_new(NULL);
    append_names(names, "inputs", inputs);
    append_names(names, "; outputs", outputs);
    fsh_say(reply, "imported %sthe %s as %d statements: %s",
            import->problems.count ? "part of " : "",
            import->is_log ? "log" : fsh_paste_kind_name(import->kind), import->statements.count,
            names->str);
    if (import->is_log)
        show_segments(reply, import);

    static const char *const kinds[] = {"", "python", "dump", "cpp"};
    fsh_reply_set(reply, "kind", json_string(kinds[import->kind]));
    fsh_reply_set(reply, "statements", json_integer(import->statements.count));
    fsh_reply_set(reply, "inputs", inputs);
    fsh_reply_set(reply, "outputs", outputs);
    fsh_reply_set(reply, "partial", json_boolean(import->problems.count));
    show_skipped(reply, import->skipped_lines);
    FshRemark thrown = import->exception;
    if (thrown.text) {
        fsh_reply_set(reply, "exception", json_string(thrown.text));
        fsh_note(reply, "%s:%d: nvFuser threw an exception here", file, thrown.position.line);
    }
    FSH_EACH (note, import->notes)
        if (note.position.line)
            fsh_note(reply, "%s:%d: %s", file, note.position.line, note.text);
        else
            fsh_note(reply, "%s", note.text);
}

void fsh_show_quotes(FshReply *reply, FshResolvedQuoteList quotes)
{
    fsh_say(reply, "the text quotes tensors of the present fusion, which stays:");
    json_t *tensors = json_array();
    FSH_EACH (quote, quotes) {
        FshAxisList loop = quote.tensor->loop;
        fsh_say(reply, "  %s is %s[%s]", quote.quoted->name, quote.tensor->name,
                fsh_axes_text(reply->arena, loop));
        json_array_append_new(
            tensors, json_pack("{s:s, s:s, s:o, s:o}", "quoted", quote.quoted->name, "tensor",
                               quote.tensor->name, "quoted_axes",
                               FSH_JSON_ARRAY(axis, quote.quoted->axes, json_integer(axis.number)),
                               "axes", FSH_JSON_ARRAY(axis, loop, json_integer(axis->number))));
    }
    fsh_reply_set(reply, "kind", json_string("quotes"));
    fsh_reply_set(reply, "quotes", tensors);
}

void fsh_show_import_stop(FshReply *reply, const FshImport *import, const char *file)
{
    FshRemark stop = import->problems.items[0];
    fsh_reply_set(reply, "stop",
                  json_pack("{s:i, s:i, s:s}", "line", stop.position.line, "column",
                            stop.position.column, "message", stop.text));
    fsh_note(reply, "%s:%d: stopped here: %s", file, stop.position.line, stop.text);
}

const char *fsh_import_problems_text(FshArena *arena, const FshImport *import, const char *file)
{
    g_autoptr(GString) text = g_string_new(import->problems.items[0].text);
    for (int i = 1; i < import->problems.count; i++) {
        FshRemark problem = import->problems.items[i];
        g_string_append_printf(text, "\n%s:", file);
        if (problem.position.line)
            g_string_append_printf(text, "%d:%d:", problem.position.line, problem.position.column);
        g_string_append_printf(text, " error: %s", problem.text);
    }
    return fsh_arena_strdup(arena, text->str);
}
