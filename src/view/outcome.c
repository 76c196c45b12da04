#include "view/outcome.h"

/* Of a longer line, only this many characters on each side of the caret are quoted. */
enum { EXCERPT_REACH = 100 };

static const char *const error_kinds[] = {
    [FSH_ERROR_SYNTAX] = "syntax",
    [FSH_ERROR_USAGE] = "usage",
    [FSH_ERROR_DEFINITION] = "definition",
    [FSH_ERROR_SCHEDULE] = "schedule",
    [FSH_ERROR_LOWERING] = "lowering",
    [FSH_ERROR_LAUNCH] = "launch",
    [FSH_ERROR_FAULT] = "fault",
    [FSH_ERROR_MISMATCH] = "mismatch",
    [FSH_ERROR_INCONCLUSIVE] = "inconclusive",
    [FSH_ERROR_CUDA] = "cuda",
    [FSH_ERROR_FILE] = "file",
    [FSH_ERROR_LIMIT] = "limit",
    [FSH_ERROR_ASSERTION] = "assertion",
    [FSH_ERROR_INTERRUPTED] = "interrupted",
    [FSH_ERROR_INTERNAL] = "internal",
    [FSH_ERROR_NVFUSER] = "nvfuser",
};

/* A path, or a message cut to length, need not be valid UTF-8. */
static json_t *lenient_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *failure_json(const FshFailure *failure)
{
    const GError *error = failure->error;
    FshPosition position = fsh_error_position(error);
    const char *kind = error_kinds[error->domain == FSH_ERROR ? error->code : FSH_ERROR_FILE];
    return json_pack("{ss so so si si}", "kind", kind, "message", lenient_string(error->message),
                     "file", lenient_string(failure->file), "line", position.line, "column",
                     position.column);
}

const char *fsh_answer_text(FshReply *reply, const FshFailure *failure)
{
    if (!reply->wants_json)
        return reply->text->str;
    if (reply->notes->len > 0) {
        json_t *notes =
            FSH_JSON_TABULATE(i, reply->notes->len, lenient_string(reply->notes->pdata[i]));
        fsh_reply_set(reply, "notes", notes);
    }
    if (failure)
        fsh_reply_set(reply, "error", failure_json(failure));
    if (json_object_size(reply->json) == 0)
        return "";
    char *line = fsh_arena_adopt(reply->arena, json_dumps(reply->json, JSON_COMPACT), free);
    g_string_append_c(g_string_assign(reply->text, line), '\n');
    return reply->text->str;
}

static void append_excerpt(GString *text, const char *line, int column)
{
    long length = g_utf8_strlen(line, -1);
    long caret = CLAMP(column - 1, 0, length);
    long first = MAX(0, caret - EXCERPT_REACH);
    long last = MIN(length, caret + EXCERPT_REACH);
    const char *ellipsis = first > 0 ? "..." : "";
    g_autoptr(GString) below = g_string_new(NULL);
    g_string_append_printf(below, "%*s", 2 + (int)strlen(ellipsis), "");
    g_string_append_printf(text, "  %s", ellipsis);
    const char *at = g_utf8_offset_to_pointer(line, first);
    for (long i = first; i < last; i++, at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_tab = character == '\t';
        g_string_append_unichar(text, g_unichar_iscntrl(character) && !is_tab ? '?' : character);
        if (i < caret)
            g_string_append(below, is_tab ? "\t" : g_unichar_iswide(character) ? "  " : " ");
    }
    g_string_append_printf(text, "%s\n%s^\n", last < length ? "..." : "", below->str);
}

const char *fsh_remarks_text(FshReply *reply, const FshFailure *failure)
{
    if (!failure && reply->notes->len == 0)
        return "";
    g_autoptr(GString) text = g_string_new(NULL);
    if (failure) {
        FshPosition position = fsh_error_position(failure->error);
        const char *message = failure->error->message;
        const char *details = strchrnul(message, '\n');
        g_string_append_printf(
            text, "%s:%d:%d: %s %.*s\n", failure->file, position.line, position.column,
            reply->wants_colour ? "\033[1;31merror:\033[0m" : "error:", (int)(details - message),
            message);
        append_excerpt(text, failure->line, position.column);
        if (*details && details[1])
            g_string_append_printf(text, "%s%s", details + 1,
                                   g_str_has_suffix(details, "\n") ? "" : "\n");
    }
    for (guint i = 0; i < reply->notes->len && !reply->wants_json; i++)
        g_string_append_printf(text, "note: %s\n", (const char *)reply->notes->pdata[i]);
    return fsh_arena_strdup(reply->arena, text->str);
}
