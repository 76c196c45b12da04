#include "view/link.h"

#include "nvfuser/link/mention.h"

enum { MOST_NAMES_SHOWN = 8 };

static void note_once(FshReply *reply, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(reply->notes, text, g_str_equal, NULL))
        fsh_note(reply, "%s", text);
}

void fsh_view_link(FshReply *reply, const FshWorkerAnswer *answer, const char *device,
                   bool is_stand_in)
{
    static const char *const options[][2] = {{"NVFUSER_ENABLE", "enable"},
                                             {"NVFUSER_DISABLE", "disable"}};
    double earlier =
        json_number_value(json_object_get(json_object_get(reply->json, "nvfuser"), "seconds"));
    json_t *facts =
        json_pack("{s:s, s:s, s:b, s:f}", "version", answer->version, "device", device, "stand_in",
                  is_stand_in, "seconds", earlier + (answer->is_reused ? 0 : answer->seconds));
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "asked nvFuser %s, on %s %s", answer->version,
                    is_stand_in ? "a stand-in for the" : "this machine's", device);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *given = g_getenv(options[i][0]);
        g_autofree char *value = g_utf8_make_valid(given ? given : "", -1);
        json_object_set_new(facts, options[i][1], json_string(value));
        if (*value)
            g_string_append_printf(text, ", with %s=%s", options[i][0], value);
    }
    fsh_reply_set(reply, "nvfuser", facts);
    note_once(reply, text->str);
}

void fsh_view_lacking_padding(FshReply *reply)
{
    note_once(reply, "nvFuser's Python has no pad_to_warp, so it lowers this schedule without, and "
                     "reduces by blocks where it would by warps");
}

static const char *some_names(FshArena *arena, FshTextList names)
{
    return fsh_enumerate_some(
        arena, (FshTextList){names.items, MIN(names.count, MOST_NAMES_SHOWN), 0}, names.count);
}

static const char *name_in_session(FshRenamingList names, const char *name)
{
    FSH_EACH (each, names)
        if (g_str_equal(each.in_kernel, name))
            return each.in_session;
    return NULL;
}

static const char *where_it_threw(FshArena *arena, const FshWorkerAnswer *answer)
{
    g_autoptr(GRegex) place =
        g_regex_new("\\bat \\S*?((?:csrc/\\S+|\\w+)\\.(?:cpp|h|cu))\"?:(\\d+)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (answer->signal)
        return fsh_arena_printf(arena, "crashed (%s)", answer->signal);
    if (!g_regex_match(place, answer->text, 0, &match))
        return fsh_arena_printf(arena, "threw %s", answer->exception);
    return fsh_arena_adopt(arena, g_match_info_expand_references(match, "threw at \\1:\\2", NULL),
                           g_free);
}

const char *fsh_exception_text(FshArena *arena, const FshWorkerAnswer *answer,
                               FshRenamingList names)
{
    FshTextList lines = {0};
    FSH_PUSH(
        arena, lines,
        fsh_arena_printf(arena, "nvFuser %s %s", answer->version, where_it_threw(arena, answer)));
    if (*answer->text)
        FSH_PUSH(arena, lines, answer->text);
    FshTextList mentioned = fsh_tensors_mentioned(arena, answer->text);
    FshTextList legend = {0};
    FSH_EACH (name, mentioned) {
        const char *own = name_in_session(names, name);
        if (own && !g_str_equal(own, name))
            FSH_PUSH(arena, legend, fsh_arena_printf(arena, "%s is %s", name, own));
    }
    if (legend.count)
        FSH_PUSH(arena, lines, fsh_arena_printf(arena, "There, %s.", some_names(arena, legend)));
    return fsh_join(arena, lines, "\n");
}

static json_t *view_segment(FshReply *reply, const FshImportedSegment *segment, int number,
                            FshRenamingList names)
{
    FshTextList outputs = {0};
    FSH_EACH (name, segment->outputs)
        if (name_in_session(names, name))
            FSH_PUSH(reply->arena, outputs, name_in_session(names, name));
    const char *scheduler = segment->scheduler ? segment->scheduler : "a kernel";
    fsh_say(reply, "#   %d. %s, writing %s%s", number, scheduler, some_names(reply->arena, outputs),
            segment->is_aten         ? "; left to ATen, so fsh schedules and computes it"
            : !segment->is_scheduled ? "; nvFuser did not get as far as scheduling it"
                                     : "");
    return json_pack("{s:s?, s:o, s:b}", "scheduler", segment->scheduler, "writes",
                     FSH_JSON_ARRAY(name, outputs, json_string(name)), "aten", segment->is_aten);
}

void fsh_view_graft(FshReply *reply, const FshImport *log, const FshGraft *graft,
                    FshDraftStatementList steps)
{
    fsh_say(reply, "# nvFuser's %s:", fsh_count_text(reply->arena, log->segments.count, "segment"));
    fsh_reply_set(
        reply, "kernels",
        FSH_JSON_TABULATE(i, log->segments.count,
                          view_segment(reply, &log->segments.items[i], i + 1, graft->names)));
    FSH_EACH (step, steps)
        fsh_say(reply, "%s", step.text);
    fsh_reply_set(
        reply, "statements",
        FSH_JSON_ARRAY(step, steps, json_pack("{s:s, s:n}", "statement", step.text, "reason")));
    fsh_reply_set(reply, "rewritten", FSH_JSON_ARRAY(name, graft->rewritten, json_string(name)));
    if (graft->rewritten.count)
        fsh_note(
            reply,
            "nvFuser rewrote how %s %s computed, so there the statements only approach its "
            "schedule. Its kernels are exact, and are judged by your definition; `auto nvfuser "
            "rewritten` loads its own definition instead",
            some_names(reply->arena, graft->rewritten), graft->rewritten.count > 1 ? "are" : "is");
}
