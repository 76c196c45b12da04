#include "nvfuser/dump/numbers.h"

/* `pairs` is two lists in step: the scratch session's axes, and the model's. */
static void pair_axes(FshArena *arena, FshAxisList *pairs, FshAxis *const *own,
                      FshAxis *const *printed, int count)
{
    for (int i = 0; i < count; i++)
        if (fsh_axis_position(pairs[0], own[i]) < 0 &&
            fsh_axis_position(pairs[1], printed[i]) < 0) {
            FSH_PUSH(arena, pairs[0], own[i]);
            FSH_PUSH(arena, pairs[1], printed[i]);
        }
}

static void mark_number(FshDumpSet *set, int number, bool is_placed)
{
    if (is_placed || !g_hash_table_contains(set->numbers, GINT_TO_POINTER(number)))
        g_hash_table_insert(set->numbers, GINT_TO_POINTER(number), GINT_TO_POINTER(is_placed));
}

/* An input's logical axes have the same numbers in every segment. */
static int session_number(const FshDump *dump, const FshTensor *model, const FshAxis *printed)
{
    bool is_shared = model->is_input && fsh_axis_position(model->logical, printed) >= 0;
    return printed->number + (is_shared || printed->number < 0 ? 0 : dump->number_offset);
}

/* Pairs the four domains place by place, and then what lies between them. */
static void renumber(FshDump *dump, const FshTensor *model, bool is_scheduled)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshTensor *tensor = fsh_draft_tensor(dump->draft, model->name);
    const FshAxisList domains[][2] = {{tensor->logical, model->logical},
                                      {tensor->root, model->root},
                                      {tensor->loop, model->loop},
                                      {tensor->allocation, model->allocation}};
    FshAxisList pairs[2] = {{0}};
    for (int i = 0; i < (is_scheduled ? 4 : 2); i++)
        if (domains[i][0].count == domains[i][1].count)
            pair_axes(arena, pairs, domains[i][0].items, domains[i][1].items, domains[i][0].count);
    for (int i = 0; i < pairs[0].count; i++) {
        const FshTransform *own = pairs[0].items[i]->definition;
        const FshTransform *printed = pairs[1].items[i]->definition;
        if (own && printed && own->kind == printed->kind)
            pair_axes(arena, pairs, own->inputs, printed->inputs, own->input_count);
        else if (printed && is_scheduled && !tensor->is_input && dump->ops.count)
            fsh_draft_note(dump->draft, "fsh makes the logical domain of %s by other transforms",
                           model->name);
    }
    g_autoptr(GString) numbers = g_string_new(NULL);
    bool differs = false;
    FshAxisList axes = fsh_tensor_axes(arena, tensor);
    FSH_EACH (axis, axes) {
        int at = fsh_axis_position(pairs[0], axis);
        int number =
            at >= 0 && at < pairs[1].count ? session_number(dump, model, pairs[1].items[at]) : -1;
        if (number >= 0)
            mark_number(dump->set, number, true);
        g_string_append_printf(numbers, number < 0 ? " _" : " %d", number);
        differs |= number >= 0 && number != axis->number;
    }
    if (differs)
        fsh_draft_text(dump->draft, FSH_DRAFT_SCHEDULES, "renumber %s%s", model->name,
                       numbers->str);
}

void fsh_dump_renumber(FshDump *dump, bool is_scheduled)
{
    GHashTableIter printed;
    void *number;
    g_hash_table_iter_init(&printed, dump->axes_by_number);
    while (g_hash_table_iter_next(&printed, &number, NULL)) {
        mark_number(dump->set, GPOINTER_TO_INT(number), false);
        mark_number(dump->set, GPOINTER_TO_INT(number) + dump->number_offset, false);
    }
    FSH_EACH (tensor, dump->tensors) {
        dump->draft->position = tensor->position;
        if (tensor->is_made && !tensor->is_foreign)
            renumber(dump, &tensor->model, is_scheduled);
    }
}

void fsh_dump_free_numbers(FshDumpSet *set)
{
    FshDraft *draft = set->draft;
    draft->position = (FshPosition){0, 0};
    int spare = MAX(set->largest_number + 1, fsh_draft_fusion(draft)->factory.next_number);
    for (int id = 0; id < fsh_draft_fusion(draft)->tensors.count; id++) {
        const FshTensor *tensor = fsh_draft_fusion(draft)->tensors.items[id];
        g_autoptr(FshArena) arena = fsh_arena_new();
        g_autoptr(GString) numbers = g_string_new(NULL);
        int first = spare;
        FshAxisList axes = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, axes) {
            void *is_placed;
            if (g_hash_table_lookup_extended(set->numbers, GINT_TO_POINTER(axis->number), NULL,
                                             &is_placed) &&
                !is_placed)
                g_string_append_printf(numbers, " %d", spare++);
            else
                g_string_append(numbers, " _");
        }
        if (spare > first)
            fsh_draft_text(draft, FSH_DRAFT_SCHEDULES, "renumber %s%s", tensor->name, numbers->str);
    }
}
