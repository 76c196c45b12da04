#include "view/reply.h"

/* Of a terminal's 256 colours, the hues of the pictures' fills, in shades that can be read on black
 * and on white. */
static const int group_colours[] = {32, 166, 178, 35, 175, 38, 106, 141};

FshReply *fsh_reply_new(void)
{
    FshArena *arena = fsh_arena_new();
    FshReply *reply = FSH_NEW(arena, FshReply);
    reply->arena = arena;
    reply->text = g_string_new(NULL);
    reply->json = json_object();
    reply->notes = g_ptr_array_new_with_free_func(g_free);
    return reply;
}

void fsh_reply_free(FshReply *reply)
{
    g_string_free(reply->text, true);
    json_decref(reply->json);
    g_ptr_array_unref(reply->notes);
    fsh_arena_free(reply->arena);
}

void fsh_say(FshReply *reply, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    g_string_append(reply->text, text);
    g_string_append_c(reply->text, '\n');
}

void fsh_note(FshReply *reply, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(reply->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void fsh_reply_set(FshReply *reply, const char *key, json_t *value)
{
    /* Jansson makes no value of a NaN or an infinity. */
    json_object_set_new(reply->json, key, value ? value : json_null());
}

const char *fsh_coloured(const FshReply *reply, int fill, const char *text)
{
    if (!reply->wants_colour)
        return text;
    int colour = group_colours[(unsigned)fill % G_N_ELEMENTS(group_colours)];
    return fsh_arena_printf(reply->arena, "\033[38;5;%dm%s\033[0m", colour, text);
}
