/* Each edit is tried on long stretches of the script first, then on shorter ones, and is kept if
 * the failure stays. Every edit leaves fewer lines, fewer operations or smaller numbers, so the
 * search ends. */
#include "search/shrink.h"

#include "search/shrink_search.h"
#include "search/sizes.h"
#include "session/dispatch.h"

/* Later statements count the axes that a split made, and rely on the tensors that `propagate`
 * reached, so most scheduling statements cannot go alone. Here one goes while others are mended. */

/* The search is quadratic, and the plain edits have made the script short by now. */
enum { MOST_LINES = 40, AXES_TRIED = 6 };

/* Adds `shift` to the axis numbers from `least` up, in the lines from `first` on. */
static bool try_renumbering(FshSearch *search, FshTextList lines, int first, int least, int shift)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    lines = FSH_COPY_LIST(arena, lines);
    bool has_least = false;
    for (int i = first; i < lines.count; i++) {
        const FshStep *step = fsh_read_line(arena, lines.items[i]).step;
        for (int k = 0; step && k < step->numbers.count; k++) {
            int64_t *axis = &step->numbers.items[k];
            if (!fsh_number_is_axis(step, k) || *axis < least)
                continue;
            has_least |= *axis == least;
            *axis += shift;
            lines.items[i] = fsh_step_text(arena, step);
        }
    }
    return has_least && least + shift >= 0 && fsh_try_script(search, lines);
}

static bool try_mended(FshSearch *search, FshTextList lines, int index, const FshStep *step)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    lines = FSH_COPY_LIST(arena, lines);
    lines.items[index] = fsh_step_text(arena, step);
    return fsh_try_script(search, lines);
}

static bool try_other_axes(FshSearch *search, FshTextList lines, int index, FshStep step)
{
    for (int k = 0; k < step.numbers.count; k++) {
        int64_t *axis = &step.numbers.items[k];
        int64_t written = *axis;
        for (*axis = 0; *axis < AXES_TRIED && fsh_number_is_axis(&step, k); ++*axis)
            if (*axis != written && try_mended(search, lines, index, &step))
                return true;
        *axis = written;
    }
    return false;
}

static bool try_other_tensors(FshSearch *search, FshTextList lines, int index, FshStep step)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const char *written = step.tensor;
    for (int i = 0; i < index && written && step.results.count == 0; i++) {
        FshLine line = fsh_read_line(arena, lines.items[i]);
        FSH_EACH (name, line.results) {
            step.tensor = name;
            if (line.kind == FSH_LINE_DEFINITION && !g_str_equal(name, written) &&
                try_mended(search, lines, index, &step))
                return true;
        }
    }
    return false;
}

static bool try_removing(FshSearch *search, int index)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTextList lines = fsh_lines_without(arena, search->lines, index, index + 1);
    for (int least = 0; least <= AXES_TRIED; least++)
        if (try_renumbering(search, lines, index, least, -1) ||
            try_renumbering(search, lines, index, least, 1))
            return true;
    for (int i = 0; i < lines.count; i++) {
        const FshStep *step = fsh_read_line(arena, lines.items[i]).step;
        if (step &&
            (try_other_axes(search, lines, i, *step) || try_other_tensors(search, lines, i, *step)))
            return true;
    }
    return false;
}

/* Removes one scheduling statement that only goes if others change with it. */
static void remove_tangled_step(FshSearch *search)
{
    for (int i = 0; i < search->lines.count && search->lines.count <= MOST_LINES; i++)
        if (fsh_line_of(search, search->lines.items[i])->kind == FSH_LINE_SCHEDULE &&
            try_removing(search, i))
            return;
}

static bool try_deleting(FshSearch *search, int first, int end)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_try_script(search, fsh_lines_without(arena, search->lines, first, end));
}

/* The names in a definition's expression that earlier lines define. Adds the line's own. */
static FshTextList take_operands(FshArena *arena, const FshLine *line, GHashTable *defined)
{
    FshTextList operands = {0};
    FSH_EACH (name, line->names)
        if (line->kind == FSH_LINE_DEFINITION && g_hash_table_contains(defined, name.text))
            FSH_PUSH(arena, operands, name.text);
    FSH_EACH (name, line->results)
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
        FshLine line = *fsh_line_of(search, search->lines.items[i]);
        const char *renamed = fsh_line_renamed(arena, &line, renames);
        bool is_renamed = renamed != line.text;
        if (is_renamed)
            line = *fsh_line_of(search, renamed);
        FshTextList operands = take_operands(arena, &line, defined);
        if (i >= first && i < end && operands.count > 0) {
            has_choice |= !g_str_equal(operands.items[0], FSH_LAST(operands));
            FSH_EACH (name, line.results)
                g_hash_table_insert(renames, (void *)name,
                                    (void *)(takes_last ? FSH_LAST(operands) : operands.items[0]));
            continue;
        }
        bool is_moved = is_renamed && line.kind == FSH_LINE_SCHEDULE;
        has_schedule |= is_moved;
        if (!is_moved || moves_schedule)
            FSH_PUSH(arena, lines, renamed);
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
            if (!fsh_search_goes_on(search))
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
        FshLine line = *fsh_line_of(search, lines.items[i]);
        bool is_used = line.kind == FSH_LINE_OUTPUT;
        FSH_EACH (name, line.results)
            is_used |= g_hash_table_contains(used, name);
        for (int k = 0; is_used && k < line.names.count; k++)
            g_hash_table_add(used, (void *)line.names.items[k].text);
        if (is_used || line.results.count == 0 || line.step)
            lines.items[--first_kept] = line.text;
        else if (line.kind == FSH_LINE_INPUT)
            fsh_hand_on_symbols(
                arena, &line, (FshTextList){lines.items + first_kept, lines.count - first_kept, 0});
    }
    if (first_kept > 0)
        fsh_try_script(search,
                       (FshTextList){lines.items + first_kept, lines.count - first_kept, 0});
}

/* "input T f32[2, 3]" for each tensor T that the script defines, by name. */
static GHashTable *declarations(FshArena *arena, FshSearch *search)
{
    g_autoptr(FshSession) session = fsh_session_new();
    FSH_EACH (line, search->lines) {
        const FshLine *read = fsh_line_of(search, line);
        if (read->kind <= FSH_LINE_BIND && read->kind != FSH_LINE_OUTPUT && !read->step)
            fsh_session_run(session, line, NULL, NULL, NULL);
    }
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

static bool is_operation(const FshLine *line)
{
    return line->kind == FSH_LINE_DEFINITION && !line->step;
}

/* `T_3` is a tensor that the definition of T made on its way. */
static bool has_gone(FshArena *arena, const char *name, GHashTable *gone, GHashTable *kept)
{
    const char *mark = strrchr(name, '_');
    bool is_implicit = mark && mark[1] && !mark[1 + strspn(mark + 1, G_CSET_DIGITS)];
    return !g_hash_table_contains(kept, name) &&
           (g_hash_table_contains(gone, name) ||
            (is_implicit && g_hash_table_contains(gone, fsh_arena_span(arena, name, mark))));
}

/* Takes the tensors that have gone out of the steps' lists, so that each step still schedules the
 * others. A step that has nothing left goes too, with the tensors that it made. */
static FshTextList without_gone(FshArena *arena, FshSearch *search, FshTextList lines,
                                GHashTable *gone)
{
    GHashTable *kept = fsh_arena_table(arena, g_str_hash, g_str_equal);
    FshTextList rest = {0};
    FSH_EACH (text, lines) {
        const FshLine *line = fsh_line_of(search, text);
        bool stays = true;
        if (line->step) {
            FshStep step = *line->step;
            step.names =
                FSH_SELECT(arena, name, line->step->names, !has_gone(arena, name, gone, kept));
            stays = !(step.tensor && has_gone(arena, step.tensor, gone, kept)) &&
                    (step.names.count > 0 || line->step->names.count == 0);
            if (stays && step.names.count < line->step->names.count)
                text = fsh_step_text(arena, &step);
        }
        if (stays)
            FSH_PUSH(arena, rest, text);
        FSH_EACH (name, line->results)
            g_hash_table_add(stays ? kept : gone, (void *)name);
    }
    return rest;
}

/* Keeps `count` operations at one end of the fusion. What crosses the cut becomes the outputs of
 * the first ones, or the inputs of the last ones. */
static bool try_end(FshSearch *search, int count, bool keeps_first)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GHashTable *inputs = keeps_first ? NULL : declarations(arena, search);
    GHashTable *read_later = fsh_arena_table(arena, g_str_hash, g_str_equal);
    GHashTable *gone = fsh_arena_table(arena, g_str_hash, g_str_equal);
    int cut = keeps_first ? 0 : search->lines.count;
    for (int left = count; left > 0;)
        left -= is_operation(fsh_line_of(search, search->lines.items[keeps_first ? cut++ : --cut]));
    for (int i = cut; i < search->lines.count; i++) {
        const FshLine *line = fsh_line_of(search, search->lines.items[i]);
        FSH_EACH (name, line->names)
            if (is_operation(line) || line->kind == FSH_LINE_OUTPUT)
                g_hash_table_add(read_later, (void *)name.text);
    }
    FshTextList lines = {0};
    for (int i = 0; i < search->lines.count; i++) {
        const FshLine *line = fsh_line_of(search, search->lines.items[i]);
        bool stays = !is_operation(line) || (i < cut) == keeps_first;
        if (stays)
            FSH_PUSH(arena, lines, line->text);
        FSH_EACH (name, line->results) {
            if (!stays)
                g_hash_table_add(gone, (void *)name);
            if (i >= cut || !is_operation(line) || !g_hash_table_contains(read_later, name))
                continue;
            const char *input = keeps_first ? NULL : g_hash_table_lookup(inputs, name);
            FSH_PUSH(arena, lines,
                     keeps_first ? fsh_arena_printf(arena, "output %s", name)
                     : input     ? input
                                 : line->text);
        }
    }
    return fsh_try_script(search, without_gone(arena, search, lines, gone));
}

/* Doubles what it keeps, so the trials that fail to fail are the short and cheap ones. */
static bool cut_at_one_end(FshSearch *search, bool keeps_first)
{
    int operations = FSH_SUM(int, line, search->lines, is_operation(fsh_line_of(search, line)));
    for (int count = 1; count < operations && fsh_search_goes_on(search);
         count = MIN(2 * count, count + MAX((operations - count) / 2, operations / 8 + 1))) {
        if (try_end(search, count, keeps_first))
            return FSH_SUM(int, line, search->lines, is_operation(fsh_line_of(search, line))) <
                   operations;
    }
    return false;
}

static void cut_at_both_ends(FshSearch *search)
{
    for (bool is_shorter = true; is_shorter; drop_unused(search)) {
        is_shorter = cut_at_one_end(search, true);
        is_shorter |= cut_at_one_end(search, false);
    }
}

/* A definition becomes an input, which frees all that came before it, or else a plain copy. */
static void simplify_definitions(FshSearch *search)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GHashTable *inputs = declarations(arena, search);
    for (int i = search->lines.count - 1; i >= 0 && fsh_search_goes_on(search);
         i = MIN(i, search->lines.count) - 1) {
        FshLine line = *fsh_line_of(search, search->lines.items[i]);
        FshTextList results = line.results;
        if (line.kind != FSH_LINE_DEFINITION || results.count != 1)
            continue;
        const char *input = g_hash_table_lookup(inputs, results.items[0]);
        if (input && fsh_try_line(search, i, input)) {
            drop_unused(search);
            continue;
        }
        FshLineTokenList names = line.names;
        bool is_copy = names.count == 2 && g_str_equal(names.items[0].text, "set");
        for (int k = 0; k < names.count && !is_copy; k++)
            if (g_hash_table_contains(inputs, names.items[k].text))
                is_copy = fsh_try_line(
                    search, i,
                    fsh_arena_printf(arena, "%s = set(%s)", results.items[0], names.items[k].text));
    }
}

/* Drops the last word of a command, such as `strides=[...]`, `alias=T` or `best_effort`. */
static void drop_options(FshSearch *search)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    for (int i = 0; i < search->lines.count && fsh_search_goes_on(search); i++) {
        FshLine line = *fsh_line_of(search, search->lines.items[i]);
        int kept = line.kind == FSH_LINE_INPUT ? 3 : 1;
        if (line.words.count <= kept || line.kind == FSH_LINE_OTHER)
            continue;
        size_t length = strlen(line.text) - strlen(FSH_LAST(line.words).rest);
        if (fsh_try_line(search, i,
                         g_strchomp(fsh_arena_span(arena, line.text, line.text + length))))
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
        if (fsh_line_of(search, search->lines.items[i])->kind == FSH_LINE_BIND &&
            try_folding_bind(search, i))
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
        FshLine line = *fsh_line_of(search, lines.items[i]);
        FshLineKind kind = line.kind;
        if (kind == FSH_LINE_OTHER || (number.reach != EVERYWHERE && kind == FSH_LINE_SCHEDULE &&
                                       !(number.reach == ALONE && i == number.line)))
            continue;
        for (int k = line.numbers.count - 1; k >= 0; k--) {
            FshLineToken found = line.numbers.items[k];
            if (found.value != number.value ||
                (number.reach == ALONE && (i != number.line || k != number.position)))
                continue;
            lines.items[i] =
                fsh_replace_token(arena, lines.items[i], found, fsh_integer_text(arena, value));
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

static void lower_numbers(FshSearch *search)
{
    Reach last = search->lines.count > MOST_LINES ? IN_THE_DEFINITION : ALONE;
    for (Reach reach = EVERYWHERE; reach <= last; reach++) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        GHashTable *tried = fsh_arena_table(arena, g_str_hash, g_str_equal);
        for (int i = 0; i < search->lines.count && fsh_search_goes_on(search); i++) {
            FshLine line = *fsh_line_of(search, search->lines.items[i]);
            bool has_sizes = line.kind == FSH_LINE_INPUT || line.kind == FSH_LINE_BIND;
            FshLineTokenList numbers = line.numbers;
            for (int k = 0; k < numbers.count; k++) {
                int64_t value = numbers.items[k].value;
                bool is_new = g_hash_table_add(tried, fsh_arena_printf(arena, "%" PRId64, value));
                /* Small numbers elsewhere are mostly axes. */
                bool is_worth_trying = has_sizes ? value > 1 : value > 4;
                if (is_worth_trying && (is_new || reach == ALONE))
                    lower_number(search, (Number){reach, i, k, value});
            }
        }
    }
}

static bool try_size(FshSearch *search, const FshScriptSizes *sizes, FshFreeSizeList values,
                     int first, int end, int64_t most)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshFreeSizeList lower = FSH_COPY_LIST(arena, values);
    bool is_lower = false;
    for (int i = first; i < end; i++) {
        is_lower |= most < lower.items[i].value;
        lower.items[i].value = MIN(lower.items[i].value, most);
    }
    if (!is_lower || !fsh_search_goes_on(search) ||
        !fsh_try_script(search, fsh_lines_at_sizes(arena, sizes, lower)))
        return false;
    memcpy(values.items, lower.items, sizeof *values.items * (size_t)values.count);
    return true;
}

/* Lowers sizes together with all that reshapes, slices and strides make of them: all at once, and
 * then one by one. Each try is made from the same lines, so it stops once any have fallen away. */
static void lower_sizes(FshSearch *search)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    int count = search->lines.count;
    const FshScriptSizes *sizes =
        !FSH_ANY(line, search->lines, fsh_line_of(search, line)->kind == FSH_LINE_BIND)
            ? fsh_script_sizes(arena, search->shrinker->progress, search->lines, NULL)
            : NULL;
    if (!sizes)
        return;
    FshFreeSizeList values = fsh_free_sizes(arena, sizes);
    for (int64_t most = 2;
         most <= 1 << 12 && !try_size(search, sizes, values, 0, values.count, most);)
        most *= 4;
    for (int i = 0; i < values.count && values.count <= MOST_LINES && search->lines.count == count;
         i++) {
        bool is_lowered = try_size(search, sizes, values, i, i + 1, 2);
        while (!is_lowered && search->lines.count == count && values.items[i].value > 4)
            is_lowered = !try_size(search, sizes, values, i, i + 1, values.items[i].value / 2);
    }
}

static bool is_plain_output(FshArena *arena, const char *line)
{
    return fsh_read_line(arena, line).kind == FSH_LINE_OUTPUT && !strchr(line, '=');
}

/* One line for each output, so that they can go one at a time. */
static FshTextList split_outputs(FshArena *arena, FshTextList lines)
{
    FshTextList split = {0};
    FSH_EACH (line, lines) {
        FshLineTokenList names =
            is_plain_output(arena, line) ? fsh_read_line(arena, line).names : (FshLineTokenList){0};
        FSH_EACH (name, names)
            FSH_PUSH(arena, split, fsh_arena_printf(arena, "output %s", name.text));
        if (names.count == 0)
            FSH_PUSH(arena, split, line);
    }
    return split;
}

static FshTextList join_outputs(FshArena *arena, FshTextList lines)
{
    FshTextList joined = {0};
    FSH_EACH (line, lines) {
        if (joined.count > 0 && is_plain_output(arena, FSH_LAST(joined)) &&
            is_plain_output(arena, line))
            FSH_LAST(joined) = fsh_arena_printf(arena, "%s%s", FSH_LAST(joined), strchr(line, ' '));
        else
            FSH_PUSH(arena, joined, line);
    }
    return joined;
}

FshTextList fsh_shrink(FshArena *arena, FshShrinker *shrinker, FshTextList lines)
{
    FshSearch search = fsh_search_begin(arena, shrinker, split_outputs(arena, lines));
    for (int round = 0, before = 0;
         (round < 2 || before != search.successes) && fsh_search_goes_on(&search); round++) {
        before = search.successes;
        drop_unused(&search);
        fold_binds(&search);
        fsh_lower_dropped_guards(&search);
        /* Small sizes make every later trial cheap. */
        lower_sizes(&search);
        if (round > 0)
            lower_numbers(&search);
        cut_at_both_ends(&search);
        try_on_stretches(&search, try_bypassing);
        try_on_stretches(&search, try_deleting);
        simplify_definitions(&search);
        drop_options(&search);
        if (round > 0 && before == search.successes)
            remove_tangled_step(&search);
    }
    return join_outputs(arena, search.lines);
}
