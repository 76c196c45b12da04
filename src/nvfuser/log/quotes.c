#include "nvfuser/log/quotes.h"

#include "ir/segment_name.h"

enum { MOST_QUOTES = 1000 }; /* each is a search, and a message has a few */

/* How well a tensor fits. Lowering may give an axis a new number before it throws. */
typedef enum { UNLIKE, SAME_NAME, SAME_LOOPS, SAME_NUMBERS } Likeness;

static bool has_extent(const FshAxis *axis, const FshAxisMention *quoted)
{
    char *end;
    int64_t extent = g_ascii_strtoll(quoted->extent, &end, 10);
    return end != quoted->extent_end || extent == fsh_size(axis->extent);
}

static Likeness likeness(FshArena *arena, const FshTensor *tensor, const FshMention *quoted)
{
    bool has_loops = tensor->loop.count == quoted->axes.count;
    bool has_numbers = has_loops && quoted->axes.count;
    for (int i = 0; has_loops && i < quoted->axes.count; i++) {
        const FshAxis *axis = tensor->loop.items[i];
        const FshAxisMention *printed = &quoted->axes.items[i];
        FshParallelType type;
        const char *word;
        fsh_mentioned_type(arena, printed, &type, &word);
        /* Lowering also spreads parallel types to the loops that share them. */
        has_loops = axis->kind == printed->kind && has_extent(axis, printed) &&
                    (axis->parallel == type || axis->parallel == FSH_SERIAL);
        has_numbers &= axis->number >= printed->number &&
                       (axis->number - printed->number) % FSH_LEAST_GROUP_OFFSET == 0;
    }
    return !has_loops ? SAME_NAME : has_numbers ? SAME_NUMBERS : SAME_LOOPS;
}

static const FshTensor *best_fit(const FshFusion *fusion, const FshMention *quoted, Likeness least)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshTensor *best = NULL;
    Likeness most = UNLIKE;
    FSH_EACH (tensor, fusion->tensors) {
        if (!fsh_is_named_after(tensor->name, quoted->name))
            continue;
        Likeness fit = likeness(arena, tensor, quoted);
        if (fit >= most)
            best = fit > most ? tensor : NULL;
        most = MAX(most, fit);
    }
    return most >= least ? best : NULL;
}

const FshTensor *fsh_find_quoted(const FshFusion *fusion, const char *printed)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const char *end;
    const FshMention *quoted = fsh_read_mention(arena, printed, &end);
    return quoted && quoted->name ? best_fit(fusion, quoted, SAME_NAME) : NULL;
}

FshResolvedQuoteList fsh_resolve_quotes(FshArena *arena, const FshFusion *fusion, const char *text)
{
    FshResolvedQuoteList resolved = {0};
    FshPaste paste = fsh_paste_read(arena, text, FSH_PASTE_NONE);
    if (paste.kind != FSH_PASTE_DUMP || paste.is_sketch || strstr(paste.text, "%kernel") ||
        strstr(paste.text, "__global__") || strstr(paste.text, " domain: (") ||
        strstr(paste.text, " domain : ("))
        return resolved;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FshQuoteList quotes = fsh_quoted_tensors(arena, &paste);
    if (quotes.count > MOST_QUOTES)
        return resolved;
    FSH_EACH (quote, quotes) {
        if (!g_hash_table_add(seen, (char *)quote.mention->name))
            continue;
        const FshTensor *tensor = best_fit(fusion, quote.mention, SAME_LOOPS);
        if (!tensor)
            return (FshResolvedQuoteList){0};
        FSH_PUSH(arena, resolved, (FshResolvedQuote){quote.mention, tensor});
    }
    return resolved;
}
