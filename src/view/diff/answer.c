/* A diff in words and in JSON. */
#include "idmodel/promotion.h"
#include "ir/op_text.h"
#include "view/code.h"
#include "view/diff/diff.h"
#include "view/model_words.h"
#include "view/table.h"

enum { MOST_TENSORS = 4, MOST_ROWS = 5, MOST_AXES = 6, MOST_LINES = 24, MOST_LAUNCHES = 3 };

static const char *const aspect_names[] = {"definition", "loops",  "parallel",  "inlining",
                                           "promotion",  "memory", "allocation"};

typedef struct {
    FshReply *reply;
    FshArena *arena;
    const FshDiff *diff;
    bool shows_all;
    bool is_abridged;
} Answer;

const char *fsh_aspects_text(FshArena *arena, unsigned aspects)
{
    FshTextList names = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(aspect_names); i++)
        if (aspects & 1U << i)
            FSH_PUSH(arena, names, aspect_names[i]);
    return fsh_enumerate(arena, names);
}

static int shown(Answer *answer, int count, int most)
{
    answer->is_abridged |= !answer->shows_all && count > most;
    return answer->shows_all ? count : MIN(count, most);
}

static const char *tensor_name(const FshTensorChange *change)
{
    return change->tensors[change->tensors[1] != NULL]->name;
}

static const char *promotions_text(FshArena *arena, const FshIdModel *model,
                                   const FshTensor *tensor)
{
    return FSH_JOIN(arena, axis, tensor->loop, ", ",
                    fsh_promotion(model, axis)
                        ? fsh_scalar_text(arena, fsh_promotion(model, axis)->extent)
                        : "none");
}

/* The tensor, with whatever changed that its notation does not show. */
static const char *state_text(const Answer *answer, const FshTensorChange *change, int side)
{
    FshArena *arena = answer->arena;
    const FshTensor *tensor = change->tensors[side];
    if (!tensor)
        return NULL;
    g_autoptr(GString) text = g_string_new(fsh_tensor_text(arena, tensor));
    if (change->aspects & FSH_CHANGED_PROMOTION)
        g_string_append_printf(text, ", looping to [%s]",
                               promotions_text(arena, answer->diff->sides[side].model, tensor));
    if (change->aspects & FSH_CHANGED_ALLOCATION)
        g_string_append_printf(text, ", allocated as [%s]",
                               fsh_axes_text(arena, tensor->allocation));
    if ((change->aspects & FSH_CHANGED_MEMORY) && tensor->stages)
        g_string_append_printf(text, ", %d stages", tensor->stages);
    if ((change->aspects & FSH_CHANGED_MEMORY) && (tensor->padding || tensor->swizzle[0]))
        g_string_append(text, tensor->padding ? ", padded" : ", swizzled");
    if ((change->aspects & FSH_CHANGED_MEMORY) && tensor->segment)
        g_string_append_printf(text, ", kernel %d", tensor->segment);
    if ((change->aspects & FSH_CHANGED_DEFINITION) || !change->aspects)
        g_string_append_printf(text, ", %s %s", fsh_tensor_shape_text(arena, tensor),
                               tensor->definition ? fsh_op_text(arena, tensor->definition)
                                                  : "input");
    return fsh_arena_strdup(arena, text->str);
}

static void say_bindings(Answer *answer)
{
    for (int i = 0; i < shown(answer, answer->diff->bindings.count, MOST_ROWS); i++) {
        const FshScalar *const *symbols = answer->diff->bindings.items[i].symbols;
        fsh_say(answer->reply, "  %s -> %s", fsh_bound_text(answer->arena, symbols[0]),
                fsh_value_text(answer->arena, symbols[1]->value));
    }
}

static void say_tensors(Answer *answer)
{
    FshTable *table = fsh_table_new(answer->reply, "", "", "", NULL);
    for (int i = 0; i < shown(answer, answer->diff->tensors.count, MOST_TENSORS); i++) {
        const FshTensorChange *change = &answer->diff->tensors.items[i];
        const char *label =
            fsh_arena_printf(answer->arena, "%s: %s", tensor_name(change),
                             change->aspects ? fsh_aspects_text(answer->arena, change->aspects)
                                             : (change->tensors[1] ? "new" : "gone"));
        fsh_table_row(table, "", "", label);
        for (int side = 0; side < 2; side++)
            if (change->tensors[side])
                fsh_table_row(table, "", side ? "+" : "-", state_text(answer, change, side));
    }
    fsh_table_print(table);
}

static void say_groups(Answer *answer)
{
    FshTable *table = fsh_table_new(answer->reply, "", "", "", NULL);
    for (int i = 0; i < shown(answer, answer->diff->groups.count, MOST_ROWS); i++) {
        const FshGroupChange *change = &answer->diff->groups.items[i];
        FshTextList names = FSH_TABULATE(FshTextList, answer->arena, k,
                                         shown(answer, change->axes.count, MOST_AXES),
                                         fsh_axis_reference(answer->arena, change->axes.items[k]));

        fsh_table_row(table, "", fsh_mode_name(change->mode),
                      fsh_arena_printf(answer->arena, "%s are %s mapped",
                                       fsh_enumerate_some(answer->arena, names, change->axes.count),
                                       change->is_joined ? "now" : "no longer"));
    }
    fsh_table_print(table);
}

static const char *buffer_state(FshArena *arena, const FshBuffer *buffer)
{
    return buffer ? fsh_diff_buffer_text(arena, buffer) : NULL;
}

static const char *buffer_name(const FshBufferChange *change)
{
    return change->buffers[change->buffers[1] != NULL]->name;
}

static void say_buffers(Answer *answer)
{
    FshTable *table = fsh_table_new(answer->reply, "", "", "", NULL);
    for (int i = 0; i < shown(answer, answer->diff->buffers.count, MOST_ROWS); i++) {
        const FshBufferChange *change = &answer->diff->buffers.items[i];
        const char *before = buffer_state(answer->arena, change->buffers[0]);
        const char *after = buffer_state(answer->arena, change->buffers[1]);
        fsh_table_row(table, "", buffer_name(change),
                      fsh_arena_printf(answer->arena, "%s -> %s", before ? before : "none",
                                       after ? after : "none"));
    }
    fsh_table_print(table);
}

static bool is_changed(const FshDiff *diff, int index)
{
    return index >= 0 && index < diff->lines.count &&
           !(diff->lines.items[index].numbers[0] && diff->lines.items[index].numbers[1]);
}

/* With a line of context on each side. */
static void say_kernel(Answer *answer)
{
    const FshDiff *diff = answer->diff;
    for (int i = 0, rows = 0, last = -1; i < diff->lines.count; i++) {
        if (!is_changed(diff, i - 1) && !is_changed(diff, i) && !is_changed(diff, i + 1))
            continue;
        rows++;
        if (shown(answer, rows, MOST_LINES) < rows)
            return;
        const FshDiffLine *line = &diff->lines.items[i];
        if (last >= 0 && i > last + 1)
            fsh_say(answer->reply, "  %4s", "...");
        last = i;
        g_autofree char *row =
            g_strdup_printf("  %4d %c %s", line->numbers[line->numbers[1] != 0],
                            !line->numbers[1] ? '-' : " +"[!line->numbers[0]], line -> text);
        fsh_say(answer->reply, "%s", g_strchomp(row));
    }
}

static const char *launch_text(FshArena *arena, const FshProgram *program)
{
    return fsh_enumerate(arena, FSH_COLLECT(FshTextList, arena, kernel, program->kernels,
                                            fsh_launch_text(arena, kernel)));
}

static const char *outcome_text(FshArena *arena, const FshDiffSide *side)
{
    return side->program ? launch_text(arena, side->program)
                         : fsh_arena_printf(arena, "does not lower: %s", side->failure);
}

/* NULL unless it differs. Two failures do not: their texts have axis numbers in them. */
static const char *changed_outcome(FshArena *arena, const FshDiff *diff, int side)
{
    const char *texts[2] = {outcome_text(arena, &diff->sides[0]),
                            outcome_text(arena, &diff->sides[1])};
    bool either_lowers = diff->sides[0].program || diff->sides[1].program;
    return either_lowers && strcmp(texts[0], texts[1]) != 0 ? texts[side] : NULL;
}

bool fsh_diff_is_empty(FshArena *arena, const FshDiff *diff)
{
    int changes = diff->bindings.count + diff->tensors.count + diff->groups.count +
                  diff->buffers.count + diff->changed_lines;
    return changes == 0 && !changed_outcome(arena, diff, 0);
}

static void say_totals(Answer *answer)
{
    FshTable *table = fsh_table_new(answer->reply, "", "before", "now", NULL);
    FshDiffTotals totals = fsh_diff_totals(answer->arena, answer->diff);
    FSH_EACH (total, totals)
        fsh_table_row(table, total.name, total.texts[0], total.texts[1]);
    fsh_table_print(table);
}

/* The launches of a few kernels say more than their totals, and those of many say too much. */
static void say_outcomes(Answer *answer)
{
    const FshDiff *diff = answer->diff;
    const FshProgram *programs[2] = {diff->sides[0].program, diff->sides[1].program};
    bool is_large = diff->tensors.count > 2 * MOST_TENSORS || diff->changed_lines > 2 * MOST_LINES;
    if (programs[0] && programs[1] && is_large) {
        say_totals(answer);
        int kernels = MAX(programs[0]->kernels.count, programs[1]->kernels.count);
        if (shown(answer, kernels, MOST_LAUNCHES) < kernels)
            return;
    }
    for (int side = 0; side < 2 && changed_outcome(answer->arena, diff, side); side++)
        fsh_say_labelled(answer->reply,
                         side ? "now:" : "was:", changed_outcome(answer->arena, diff, side));
}

static void say_diff(Answer *answer, const char *name)
{
    const FshDiff *diff = answer->diff;
    const struct {
        const char *title;
        int count;
        void (*say)(Answer *answer);
    } parts[] = {
        {"bindings", diff->bindings.count, say_bindings},
        {"tensors", diff->tensors.count, say_tensors},
        {"groups", diff->groups.count, say_groups},
        {"buffers", diff->buffers.count, say_buffers},
        {"kernel lines", diff->changed_lines, say_kernel},
    };
    if (fsh_diff_is_empty(answer->arena, diff))
        fsh_say(answer->reply, "nothing differs from %s, numbering aside", name);
    say_outcomes(answer);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].count > 0) {
            fsh_say(answer->reply, "%s that differ: %d", parts[i].title, parts[i].count);
            parts[i].say(answer);
        }
    }
    if (!diff->sides[0].program && !diff->sides[1].program)
        fsh_say(answer->reply, "neither state lowers, so there are no kernels to compare");
    if (answer->is_abridged)
        fsh_say(answer->reply, "add `all` for the rest");
}

static json_t *tensor_json(const Answer *answer, const FshTensorChange *change)
{
    json_t *aspects = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(aspect_names); i++)
        if (change->aspects & 1U << i)
            json_array_append_new(aspects, json_string(aspect_names[i]));
    return json_pack("{ss so ss? ss?}", "name", tensor_name(change), "changed", aspects, "before",
                     state_text(answer, change, 0), "after", state_text(answer, change, 1));
}

static json_t *buffer_json(const FshBuffer *buffer)
{
    if (!buffer)
        return json_null();
    return json_pack("{ss ss sI sI ss?}", "memory", fsh_memory_name(buffer->memory), "dtype",
                     fsh_dtype_name(buffer->dtype), "elements", (json_int_t)buffer->size, "offset",
                     (json_int_t)buffer->offset, "reuses",
                     buffer->storage ? buffer->storage->name : NULL);
}

static void set_json(const Answer *answer)
{
    const FshDiff *diff = answer->diff;
    json_t *bindings = json_object();
    FSH_EACH (change, diff->bindings)
        json_object_set_new(
            bindings, change.symbols[0]->name,
            json_pack("{ss ss}", "before", fsh_value_text(answer->arena, change.symbols[0]->value),
                      "after", fsh_value_text(answer->arena, change.symbols[1]->value)));
    json_t *tensors = FSH_JSON_ARRAY(change, diff->tensors, tensor_json(answer, &change));
    json_t *groups = FSH_JSON_ARRAY(change, diff->groups,
                                    json_pack("{ss sb so}", "mode", fsh_mode_name(change.mode),
                                              "joined", change.is_joined, "axes",
                                              fsh_named_axes_json(answer->arena, change.axes)));
    json_t *buffers = FSH_JSON_ARRAY(change, diff->buffers,
                                     json_pack("{ss so so}", "name", buffer_name(&change), "before",
                                               buffer_json(change.buffers[0]), "after",
                                               buffer_json(change.buffers[1])));
    json_t *lines = json_array();
    FSH_EACH (line, diff->lines)
        if (!line.numbers[0] || !line.numbers[1])
            json_array_append_new(lines,
                                  json_pack("{sb si ss}", "added", !line.numbers[0], "line",
                                            line.numbers[0] + line.numbers[1], "text", line.text));
    json_t *sums = json_object();
    FshDiffTotals totals = fsh_diff_totals(answer->arena, diff);
    FSH_EACH (total, totals)
        json_object_set_new(
            sums, total.key,
            json_pack("{so so}", "before",
                      total.texts[0] ? json_integer(total.values[0]) : json_null(), "after",
                      total.texts[1] ? json_integer(total.values[1]) : json_null()));
    fsh_reply_set(answer->reply, "totals", sums);
    json_object_update_new(
        answer->reply->json,
        json_pack("{sb so so so so so s{ss ss}}", "same", fsh_diff_is_empty(answer->arena, diff),
                  "bindings", bindings, "tensors", tensors, "groups", groups, "buffers", buffers,
                  "lines", lines, "launch", "before", outcome_text(answer->arena, &diff->sides[0]),
                  "after", outcome_text(answer->arena, &diff->sides[1])));
}

void fsh_view_diff(FshReply *reply, const FshDiff *diff, const char *name, bool shows_all)
{
    Answer answer = {reply, reply->arena, diff, shows_all, false};
    if (reply->wants_json)
        set_json(&answer);
    else
        say_diff(&answer, name);
}
