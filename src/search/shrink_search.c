/* Tries an edited script. Barriers and predicates are numbered through the kernel, so a `set drop`
 * has to follow its guard when an edit takes earlier ones away. */
#include "search/shrink_search.h"

#include "base/word.h"

enum { MOST_GUARDS_LOST = 6, FIRST_GUARDS_TRIED = 16 };

FshSearch fsh_search_begin(FshArena *arena, FshShrinker *shrinker, FshTextList lines)
{
    return (FshSearch){shrinker,
                       arena,
                       lines,
                       0,
                       fsh_arena_table(arena, g_str_hash, g_str_equal),
                       fsh_arena_table(arena, g_str_hash, g_str_equal)};
}

const FshLine *fsh_line_of(FshSearch *search, const char *text)
{
    FshLine *line = g_hash_table_lookup(search->parsed, text);
    if (!line) {
        line = FSH_NEW(search->arena, FshLine);
        *line = fsh_read_line(search->arena, fsh_arena_strdup(search->arena, text));
        g_hash_table_insert(search->parsed, (void *)line->text, line);
    }
    return line;
}

static char *digest_of(FshArena *arena, FshTextList lines)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    FSH_EACH (line, lines)
        g_checksum_update(digest, (const guchar *)line, (gssize)strlen(line) + 1);
    return fsh_arena_strdup(arena, g_checksum_get_string(digest));
}

static bool try_as_it_is(FshSearch *search, FshTextList lines)
{
    if (!fsh_search_goes_on(search))
        return false;
    char *digest = digest_of(search->arena, lines);
    if (g_hash_table_contains(search->passed, digest))
        return false;
    g_autofree bool *was_refused = g_new0(bool, lines.count + 1);
    search->shrinker->trials++;
    if (!search->shrinker->still_fails(lines, was_refused, search->shrinker->data)) {
        g_hash_table_add(search->passed, digest);
        return false;
    }
    FshTextList kept = {0};
    for (int i = 0; i < lines.count; i++)
        if (!was_refused[i])
            FSH_PUSH(search->arena, kept, fsh_line_of(search, lines.items[i])->text);
    search->lines = kept;
    search->successes++;
    return true;
}

/* The number of the guard that a line drops, or 0. */
static FshLineToken dropped_guard(FshSearch *search, const char *text)
{
    FshLine line = *fsh_line_of(search, text);
    bool drops = line.kind == FSH_LINE_OTHER && line.numbers.count == 1 && line.names.count > 0 &&
                 fsh_same_word(line.names.items[0].text, "drop");
    return drops ? line.numbers.items[0] : (FshLineToken){0};
}

static bool try_guard(FshSearch *search, FshTextList lines, int index, int64_t number)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshLineToken guard = dropped_guard(search, lines.items[index]);
    lines = FSH_COPY_LIST(arena, lines);
    lines.items[index] =
        fsh_replace_token(arena, lines.items[index], guard, fsh_integer_text(arena, number));
    return try_as_it_is(search, lines);
}

bool fsh_try_script(FshSearch *search, FshTextList lines)
{
    if (try_as_it_is(search, lines))
        return true;
    for (int i = 0; i < lines.count; i++) {
        int64_t number = dropped_guard(search, lines.items[i]).value;
        for (int64_t lost = 1; lost <= MIN(number - 1, MOST_GUARDS_LOST); lost++)
            if (try_guard(search, lines, i, number - lost))
                return true;
    }
    return false;
}

bool fsh_try_line(FshSearch *search, int index, const char *line)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTextList lines = FSH_COPY_LIST(arena, search->lines);
    lines.items[index] = line;
    return fsh_try_script(search, lines);
}

void fsh_lower_dropped_guards(FshSearch *search)
{
    for (int i = 0; i < search->lines.count; i++) {
        int64_t present = dropped_guard(search, search->lines.items[i]).value;
        for (int64_t number = 1; number <= MIN(present - 1, FIRST_GUARDS_TRIED); number++)
            if (try_guard(search, search->lines, i, number))
                break;
    }
}
