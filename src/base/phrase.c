#include "base/phrase.h"

static const char *join(FshArena *arena, FshTextList texts, const char *separator,
                        const char *last_separator)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < texts.count; i++) {
        if (i > 0)
            g_string_append(text, i + 1 < texts.count ? separator : last_separator);
        g_string_append(text, texts.items[i]);
    }
    return fsh_arena_strdup(arena, text->str);
}

const char *fsh_join(FshArena *arena, FshTextList texts, const char *separator)
{
    return join(arena, texts, separator, separator);
}

const char *fsh_bracketed(FshArena *arena, FshTextList texts)
{
    return fsh_arena_printf(arena, "[%s]", fsh_join(arena, texts, ", "));
}

const char *fsh_enumerate(FshArena *arena, FshTextList texts)
{
    return join(arena, texts, ", ", " and ");
}

const char *fsh_enumerate_some(FshArena *arena, FshTextList first, int total)
{
    if (first.count == total)
        return fsh_enumerate(arena, first);
    return fsh_arena_printf(arena, "%s and %d more", fsh_join(arena, first, ", "),
                            total - first.count);
}

const char *fsh_integer_text(FshArena *arena, int64_t value)
{
    return fsh_arena_printf(arena, "%" PRId64, value);
}

const char *fsh_real_text(FshArena *arena, const char *format, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return fsh_arena_strdup(arena, g_ascii_formatd(text, sizeof text, format, value));
}

const char *fsh_count_text(FshArena *arena, int64_t count, const char *noun)
{
    return fsh_arena_printf(arena, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}
