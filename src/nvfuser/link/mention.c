#include "nvfuser/link/mention.h"

FshTextList fsh_tensors_mentioned(FshArena *arena, const char *text)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FshTextList names = {0};
    for (const char *at = strchr(text, 'T'); at; at = strchr(at + 1, 'T')) {
        const char *end = at + 1 + strspn(at + 1, "0123456789");
        if (end == at + 1 || (at > text && (g_ascii_isalnum(at[-1]) || at[-1] == '_')))
            continue;
        char *name = fsh_arena_span(arena, at, end);
        if (g_hash_table_add(seen, name))
            FSH_PUSH(arena, names, name);
    }
    return names;
}
