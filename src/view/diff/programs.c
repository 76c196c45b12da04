/* Compares the buffers and the source of two lowered programs. */
#include "base/alignment.h"
#include "kernel/print.h"
#include "lang/text.h"
#include "view/diff/diff.h"

/* A listing with the numbers taken out of the names that lowering counted off. */
typedef struct {
    const FshListing *listing;
    const char **shapes;    /* by line */
    FshTextList *variables; /* by line: the names, in order */
    GHashTable *partners;   /* each name's counterpart in the other listing, once it is known */
} Source;

const char *fsh_diff_buffer_text(FshArena *arena, const FshBuffer *buffer)
{
    const char *text =
        fsh_arena_printf(arena, "%s %s[%" PRId64 "]", fsh_memory_name(buffer->memory),
                         fsh_dtype_name(buffer->dtype), buffer->size);
    if (buffer->storage)
        return fsh_arena_printf(arena, "%s in %s", text, buffer->storage->name);
    if (buffer->memory == FSH_SHARED)
        return fsh_arena_printf(arena, "%s at byte %" PRId64, text, buffer->offset);
    return text;
}

static GHashTable *buffers_by_name(const FshProgram *program)
{
    GHashTable *buffers = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (buffer, program->buffers)
        if (buffer->role != FSH_BUFFER_PARAMETER)
            g_hash_table_insert(buffers, (void *)buffer->name, buffer);
    return buffers;
}

static void compare_buffers(FshArena *arena, FshDiff *diff)
{
    g_autoptr(GHashTable) before = buffers_by_name(diff->sides[0].program);
    g_autoptr(GHashTable) after = buffers_by_name(diff->sides[1].program);
    FSH_EACH (buffer, diff->sides[0].program->buffers)
        if (g_hash_table_lookup(before, buffer->name) == buffer &&
            !g_hash_table_contains(after, buffer->name))
            FSH_PUSH(arena, diff->buffers, (FshBufferChange){{buffer, NULL}});
    FSH_EACH (buffer, diff->sides[1].program->buffers) {
        const FshBuffer *earlier = g_hash_table_lookup(before, buffer->name);
        if (g_hash_table_lookup(after, buffer->name) == buffer &&
            (!earlier || strcmp(fsh_diff_buffer_text(arena, earlier),
                                fsh_diff_buffer_text(arena, buffer)) != 0))
            FSH_PUSH(arena, diff->buffers, (FshBufferChange){{earlier, buffer}});
    }
}

static const char *skip_guard_number(const char *word, const char *end)
{
    if (!g_str_has_prefix(word, "barrier ") && !g_str_has_prefix(word, "predicate "))
        return end;
    return end + 1 + strspn(end + 1, "0123456789");
}

/* Indentation and alignment are left out too: a new loop should not mark all of its body as
 * changed, nor a new parameter all the others. */
static const char *shape_of(FshArena *arena, GHashTable *counted, const char *line,
                            FshTextList *names)
{
    g_autoptr(GString) shape = g_string_new("");
    for (const char *at = line + strspn(line, " "); *at;) {
        const char *end = fsh_name_end(at);
        if (end == at) {
            g_string_append_c(shape, *at);
            at += MAX(strspn(at, " "), 1);
            continue;
        }
        g_autofree char *word = g_strndup(at, (gsize)(end - at));
        const char *name = g_hash_table_lookup(counted, word);
        if (name) {
            FSH_PUSH(arena, *names, name);
            g_string_append_printf(shape, "%.*s#", (int)strcspn(name, "0123456789"), name);
        } else {
            g_string_append(shape, word);
        }
        at = skip_guard_number(at, end);
    }
    return fsh_arena_strdup(arena, shape->str);
}

static Source read_source(FshArena *arena, const FshProgram *program)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (variable, program->variables) {
        const char *digits = variable->name + strcspn(variable->name, "0123456789");
        if (!variable->is_argument && *digits && !digits[strspn(digits, "0123456789")])
            g_hash_table_add(counted, (void *)variable->name);
    }
    const FshListing *listing = fsh_print_program(arena, program);
    Source source = {listing, FSH_NEW_ARRAY(arena, const char *, listing->lines.count),
                     FSH_NEW_ARRAY(arena, FshTextList, listing->lines.count),
                     fsh_arena_table(arena, NULL, NULL)};
    for (int i = 0; i < listing->lines.count; i++)
        source.shapes[i] = shape_of(arena, counted, listing->lines.items[i], &source.variables[i]);
    return source;
}

/* Two lines of one shape are the same if no variable plays two parts: T[i0] is not T[i1] where
 * both loops are known. */
static bool names_agree(const Source *sources, const int *lines)
{
    FshTextList before = sources[0].variables[lines[0]];
    FshTextList after = sources[1].variables[lines[1]];
    for (int i = 0; i < before.count; i++) {
        const char *known[2] = {g_hash_table_lookup(sources[0].partners, before.items[i]),
                                g_hash_table_lookup(sources[1].partners, after.items[i])};
        if ((known[0] || known[1]) && known[0] != after.items[i])
            return false;
        g_hash_table_insert(sources[0].partners, (void *)before.items[i], (void *)after.items[i]);
        g_hash_table_insert(sources[1].partners, (void *)after.items[i], (void *)before.items[i]);
    }
    return true;
}

/* Adds the lines of one side alone, from `*next` up to `end`. */
static void add_changed(FshArena *arena, FshDiff *diff, const Source *sources, int side, int *next,
                        int end)
{
    for (; *next < end; ++*next) {
        FshDiffLine line = {.text = sources[side].listing->lines.items[*next]};
        line.numbers[side] = *next + 1;
        FSH_PUSH(arena, diff->lines, line);
        diff->changed_lines++;
    }
}

static void compare_sources(FshArena *arena, FshDiff *diff)
{
    Source sources[2] = {read_source(arena, diff->sides[0].program),
                         read_source(arena, diff->sides[1].program)};
    int counts[2] = {sources[0].listing->lines.count, sources[1].listing->lines.count};
    const int *partners =
        fsh_align(arena, sources[0].shapes, counts[0], sources[1].shapes, counts[1]);
    int next[2] = {0, 0};
    for (int line = 0; line < counts[1]; line++) {
        int pair[2] = {partners[line], line};
        if (pair[0] < 0 || !names_agree(sources, pair))
            continue;
        for (int side = 0; side < 2; side++) {
            add_changed(arena, diff, sources, side, &next[side], pair[side]);
            next[side]++;
        }
        FSH_PUSH(arena, diff->lines,
                 (FshDiffLine){{next[0], next[1]}, sources[1].listing->lines.items[line]});
    }
    for (int side = 0; side < 2; side++)
        add_changed(arena, diff, sources, side, &next[side], counts[side]);
}

void fsh_diff_programs(FshArena *arena, FshDiff *diff)
{
    compare_buffers(arena, diff);
    compare_sources(arena, diff);
}
