/* Each edit is tried on long stretches of the script first, then on shorter ones, and is kept if
 * the failure stays. Every edit leaves fewer lines, fewer operations or smaller numbers, so the
 * search ends. */
#include "shell/shrink.h"

#include <inttypes.h>
#include <string.h>

#include "shell/shrink_search.h"
#include "shell/trial.h"

static bool try_deleting(FshSearch *search, int first, int end)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_try_script(search, fsh_lines_without(arena, search->lines, first, end));
}

/* The names in a definition's expression that earlier lines define. Adds the line's own. */
static FshTextList take_operands(FshArena *arena, const char *line, GHashTable *defined)
{
    FshTextList operands = {0};
    FshTextList names =
        fsh_names_in(arena, fsh_line_kind(line) == FSH_LINE_DEFINITION ? strchr(line, '=') : "");
    FSH_EACH (name, names)
        if (g_hash_table_contains(defined, name))
            FSH_PUSH(arena, operands, name);
    FshTextList results = fsh_line_results(arena, line);
    FSH_EACH (name, results)
        g_hash_table_add(defined, (void *)name);
    return operands;
}

/* Removes the definitions among these lines, and lets their users read an operand instead. The
 * statements that scheduled them go to that operand, or else away. */
static bool try_bypass(FshSearch *search, int first, int end, bool takes_last, bool moves_schedule)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GHashTable *defined = fsh_arena_table(arena, g_str_hash, g_str_equal);
    GHashTable *renames = fsh_arena_table(arena, g_str_hash, g_str_equal);
    FshTextList lines = {0};
    bool has_choice = false;
    bool has_schedule = false;
    for (int i = 0; i < search->lines.count; i++) {
        const char *line = fsh_line_renamed(arena, search->lines.items[i], renames);
        FshTextList operands = take_operands(arena, line, defined);
        if (i >= first && i < end && operands.count > 0) {
            FshTextList results = fsh_line_results(arena, line);
            has_choice |= !g_str_equal(operands.items[0], FSH_LAST(operands));
            FSH_EACH (name, results)
                g_hash_table_insert(renames, (void *)name,
                                    (void *)(takes_last ? FSH_LAST(operands) : operands.items[0]));
            continue;
        }
        bool is_moved = line != search->lines.items[i] && fsh_line_kind(line) == FSH_LINE_SCHEDULE;
        has_schedule |= is_moved;
        if (!is_moved || moves_schedule)
            FSH_PUSH(arena, lines, line);
    }
    bool is_new = g_hash_table_size(renames) > 0 && (has_choice || !takes_last) &&
                  (has_schedule || !moves_schedule);
    return is_new && fsh_try_script(search, lines);
}

static bool try_bypassing(FshSearch *search, int first, int end)
{
    for (int variant = 0; variant < 4; variant++)
        if (try_bypass(search, first, end, variant & 2, variant & 1))
            return true;
    return false;
}

static void try_on_stretches(FshSearch *search, bool (*edit)(FshSearch *search, int first, int end))
{
    for (int length = MAX(search->lines.count / 2, 1); length > 0; length /= 2) {
        for (int end = search->lines.count; end > 0; end = MIN(end - length, search->lines.count)) {
            if (!fsh_keep_going(search->shrinker->progress, NULL))
                return;
            edit(search, MAX(end - length, 0), end);
        }
    }
}

/* Removes at once whatever no output depends on. */
static void drop_unused(FshSearch *search)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GHashTable *used = fsh_arena_table(arena, g_str_hash, g_str_equal);
    FshTextList lines = FSH_COPY_LIST(arena, search->lines);
    int first_kept = lines.count;
    for (int i = lines.count - 1; i >= 0; i--) {
        const char *line = lines.items[i];
        FshTextList results = fsh_line_results(arena, line);
        bool is_used = fsh_line_kind(line) == FSH_LINE_OUTPUT;
        FSH_EACH (name, results)
            is_used |= g_hash_table_contains(used, name);
        FshTextList names = fsh_names_in(arena, is_used ? line : "");
        FSH_EACH (name, names)
            g_hash_table_add(used, (void *)name);
        if (is_used || results.count == 0 || strstr(line, "cache") || strstr(line, "factor"))
            lines.items[--first_kept] = line;
    }
    if (first_kept > 0)
        fsh_try_script(search,
                       (FshTextList){lines.items + first_kept, lines.count - first_kept, 0});
}

/* "input T f32[2, 3]" for each tensor T that the script names, by name. */
static GHashTable *declarations(FshArena *arena, FshTextList lines)
{
    g_autoptr(FshSession) session = fsh_session_new();
    FSH_EACH (line, lines)
        if (fsh_line_kind(line) <= FSH_LINE_BIND && fsh_line_kind(line) != FSH_LINE_OUTPUT)
            fsh_session_run(session, line, NULL, NULL, NULL);
    GHashTable *texts = fsh_arena_table(arena, g_str_hash, g_str_equal);
    const FshFusion *fusion = fsh_session_fusion(session);
    FSH_EACH (tensor, fusion->tensors) {
        int64_t shape[FSH_MAX_RANK];
        int rank = fsh_tensor_shape(tensor, shape);
        g_autofree char *sizes = fsh_shape_text(rank, shape);
        if (tensor->name)
            g_hash_table_insert(texts, fsh_arena_strdup(arena, tensor->name),
                                fsh_arena_printf(arena, "input %s %s%s", tensor->name,
                                                 fsh_dtype_name(tensor->dtype), sizes));
    }
    return texts;
}

/* A definition becomes an input, which frees all that came before it, or else a plain copy. */
static void simplify_definitions(FshSearch *search)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GHashTable *inputs = declarations(arena, search->lines);
    for (int i = search->lines.count - 1; i >= 0; i = MIN(i, search->lines.count) - 1) {
        const char *line = search->lines.items[i];
        FshTextList results = fsh_line_results(arena, line);
        if (fsh_line_kind(line) != FSH_LINE_DEFINITION || results.count != 1)
            continue;
        const char *input = g_hash_table_lookup(inputs, results.items[0]);
        if (input && fsh_try_line(search, i, input)) {
            drop_unused(search);
            continue;
        }
        FshTextList names = fsh_names_in(arena, strchr(line, '='));
        bool is_copy = names.count == 2 && g_str_equal(names.items[0], "set");
        for (int k = 0; k < names.count && !is_copy; k++)
            if (g_hash_table_contains(inputs, names.items[k]))
                is_copy = fsh_try_line(
                    search, i,
                    fsh_arena_printf(arena, "%s = set(%s)", results.items[0], names.items[k]));
    }
}

/* From the space before it. A list in brackets is part of its word. */
static const char *last_word(const char *line)
{
    const char *list = g_str_has_suffix(line, "]") ? strrchr(line, '[') : NULL;
    return g_strrstr_len(line, list ? list - line : -1, " ");
}

/* From the space before it; or NULL. Options follow the type, and may hold spaces in brackets. */
static const char *last_input_option(const char *line)
{
    const char *found = NULL;
    const char *at = strchr(line, '[');
    for (int depth = 0; at && *at; at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (depth == 0 && *at == ' ' && at[-1] != '=' && g_ascii_isalpha(at[1]))
            found = at;
    }
    return found;
}

/* Drops the last word of a command, such as `strides=[...]`, `alias=T` or `best_effort`. */
static void drop_options(FshSearch *search)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    for (int i = 0; i < search->lines.count; i++) {
        const char *line = search->lines.items[i];
        FshLineKind kind = fsh_line_kind(line);
        const char *cut = kind == FSH_LINE_INPUT ? last_input_option(line) : last_word(line);
        if (cut && kind != FSH_LINE_DEFINITION && kind != FSH_LINE_SETTING &&
            fsh_try_line(search, i, fsh_arena_span(arena, line, cut)))
            i--;
    }
}

/* Declares the symbols with the sizes that a `bind` gives them. */
static bool try_folding_bind(FshSearch *search, int index)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_auto(GStrv) words = g_strsplit_set(search->lines.items[index], " \t", 0);
    FshTextList lines = fsh_lines_without(arena, search->lines, index, index + 1);
    for (int i = 1; words[i]; i++) {
        g_auto(GStrv) sides = g_strsplit(words[i], "=", 2);
        if (g_strv_length(sides) == 2)
            fsh_redeclare(arena, lines, sides[0], sides[1]);
    }
    return fsh_try_script(search, lines);
}

static void fold_binds(FshSearch *search)
{
    for (int i = 0; i < search->lines.count; i++)
        if (fsh_line_kind(search->lines.items[i]) == FSH_LINE_BIND && try_folding_bind(search, i))
            i--;
}

/* Where a number changes: with its equals in every line, in the definition, or alone. */
typedef enum { EVERYWHERE, IN_THE_DEFINITION, ALONE } Reach;

typedef struct {
    Reach reach;
    int line;
    int position; /* among the line's numbers */
    int64_t value;
} Number;

static bool try_number(FshSearch *search, Number number, int64_t value)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTextList lines = FSH_COPY_LIST(arena, search->lines);
    int changes = 0;
    for (int i = 0; i < lines.count; i++) {
        FshLineKind kind = fsh_line_kind(lines.items[i]);
        if (kind == FSH_LINE_SETTING || (number.reach != EVERYWHERE && kind == FSH_LINE_SCHEDULE &&
                                         !(number.reach == ALONE && i == number.line)))
            continue;
        FshLineNumberList numbers = fsh_line_numbers(arena, lines.items[i]);
        for (int k = numbers.count - 1; k >= 0; k--) {
            FshLineNumber found = numbers.items[k];
            if (found.value != number.value ||
                (number.reach == ALONE && (i != number.line || k != number.position)))
                continue;
            found.value = value;
            lines.items[i] = fsh_line_with_number(arena, lines.items[i], found);
            changes++;
        }
    }
    return changes > (number.reach == ALONE ? 0 : 1) && fsh_try_script(search, lines);
}

/* Tries 2, then ever smaller steps down. A size of 1 would make a broadcast, so it comes last. */
static void lower_number(FshSearch *search, Number number)
{
    if (number.value > 3 && try_number(search, number, 2))
        number.value = 2;
    for (int64_t step = number.value / 2; step > 0; step /= 2)
        if (step < number.value && try_number(search, number, number.value - step))
            number.value -= step;
}

static void lower_numbers(FshSearch *search, bool only_sizes)
{
    for (Reach reach = EVERYWHERE; reach <= ALONE; reach++) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        GHashTable *tried = fsh_arena_table(arena, g_str_hash, g_str_equal);
        for (int i = 0; i < search->lines.count; i++) {
            const char *line = search->lines.items[i];
            FshLineKind kind = fsh_line_kind(line);
            bool has_sizes = kind == FSH_LINE_INPUT || kind == FSH_LINE_BIND;
            FshLineNumberList numbers = fsh_line_numbers(arena, line);
            for (int k = 0; k < numbers.count; k++) {
                int64_t value = numbers.items[k].value;
                bool is_new = g_hash_table_add(tried, fsh_arena_printf(arena, "%" PRId64, value));
                /* Small numbers elsewhere are mostly axes. */
                bool is_worth_trying = has_sizes ? value > 1 : value > 4 && !only_sizes;
                if (is_worth_trying && (is_new || reach == ALONE))
                    lower_number(search, (Number){reach, i, k, value});
            }
        }
    }
}

static bool is_plain_output(const char *line)
{
    return fsh_line_kind(line) == FSH_LINE_OUTPUT && !strchr(line, '=');
}

/* One line for each output, so that they can go one at a time. */
static FshTextList split_outputs(FshArena *arena, FshTextList lines)
{
    FshTextList split = {0};
    FSH_EACH (line, lines) {
        FshTextList names = fsh_names_in(arena, is_plain_output(line) ? line : "");
        for (int i = 1; i < names.count; i++)
            FSH_PUSH(arena, split, fsh_arena_printf(arena, "output %s", names.items[i]));
        if (names.count == 0)
            FSH_PUSH(arena, split, line);
    }
    return split;
}

static FshTextList join_outputs(FshArena *arena, FshTextList lines)
{
    FshTextList joined = {0};
    FSH_EACH (line, lines) {
        if (joined.count > 0 && is_plain_output(FSH_LAST(joined)) && is_plain_output(line))
            FSH_LAST(joined) = fsh_arena_printf(arena, "%s%s", FSH_LAST(joined), strchr(line, ' '));
        else
            FSH_PUSH(arena, joined, line);
    }
    return joined;
}

FshTextList fsh_shrink(FshArena *arena, FshShrinker *shrinker, FshTextList lines)
{
    FshSearch search = {shrinker, arena, split_outputs(arena, lines), 0};
    for (int round = 0, before = 0; round < 2 || before != search.successes; round++) {
        before = search.successes;
        drop_unused(&search);
        fold_binds(&search);
        fsh_lower_dropped_guards(&search);
        /* Small sizes make every later trial cheap. */
        lower_numbers(&search, round == 0);
        try_on_stretches(&search, try_bypassing);
        try_on_stretches(&search, try_deleting);
        simplify_definitions(&search);
        drop_options(&search);
        if (round > 0 && before == search.successes)
            fsh_shrink_schedule(&search);
    }
    return join_outputs(arena, search.lines);
}
