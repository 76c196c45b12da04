#include "nvfuser/dump/schedule.h"

#include "nvfuser/draft/restate.h"
#include "nvfuser/dump/scalar.h"

/* Gives the axes the dump's numbers, so that a number never stands for another axis than there. */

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

/* Pairs the four domains place by place, and then what lies between them. */
/* The second moves fsh's own axes off the numbers of those that were left out. */
static void dump_renumber(FshDump *dump, const FshTensor *model, bool is_scheduled)
{
    FshArena *arena = dump->arena;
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
        else if (printed && !tensor->is_input && dump->ops.count)
            fsh_draft_note(dump->draft, "fsh makes the logical domain of %s by other transforms",
                           model->name);
    }
    g_autoptr(GString) numbers = g_string_new(NULL);
    bool differs = false;
    FshAxisList axes = fsh_tensor_axes(arena, tensor);
    FSH_EACH (axis, axes) {
        int at = fsh_axis_position(pairs[0], axis);
        const FshAxis *printed = at >= 0 && at < pairs[1].count ? pairs[1].items[at] : NULL;
        int number = printed ? printed->number : -1;
        if (number >= 0)
            fsh_dump_axis(printed)->is_placed = true;
        g_string_append_printf(numbers, number < 0 ? " _" : " %d", number);
        differs |= number >= 0 && number != axis->number;
    }
    if (differs)
        fsh_draft_text(dump->draft, FSH_DRAFT_SCHEDULES, "renumber %s%s", model->name,
                       numbers->str);
}

static void dump_free_numbers(FshDump *dump)
{
    FshDraft *draft = dump->draft;
    int spare = MAX(dump->largest_number + 1, fsh_draft_fusion(draft)->factory.next_number);
    for (int id = 0; id < fsh_draft_fusion(draft)->tensors.count; id++) {
        const FshTensor *tensor = fsh_draft_fusion(draft)->tensors.items[id];
        g_autoptr(GString) numbers = g_string_new(NULL);
        int first = spare;
        FshAxisList axes = fsh_tensor_axes(dump->arena, tensor);
        FSH_EACH (axis, axes) {
            const FshDumpAxis *printed =
                g_hash_table_lookup(dump->axes_by_number, GINT_TO_POINTER(axis->number));
            if (printed && !printed->is_placed)
                g_string_append_printf(numbers, " %d", spare++);
            else
                g_string_append(numbers, " _");
        }
        if (spare > first)
            fsh_draft_text(draft, FSH_DRAFT_SCHEDULES, "renumber %s%s", tensor->name, numbers->str);
    }
}

static FshAxisList without_axis(FshArena *arena, FshAxisList axes, const FshAxis *left_out)
{
    return FSH_SELECT(arena, axis, axes, axis != left_out);
}

/* fsh squeezes a broadcast that older dumps reduce, and a matmul's last step has no K. */
static void drop_idle_reductions(FshDump *dump, FshTensor *model)
{
    const FshTensor *tensor = fsh_draft_tensor(dump->draft, model->name);
    FshAxisList axes = model->logical;
    FSH_EACH (axis, axes) {
        int position = fsh_axis_position(model->loop, axis);
        bool is_idle =
            !fsh_tensor_has_reduction(tensor) || !strcmp(fsh_dump_axis(axis)->extent->name, "1");
        if (model->logical.count <= tensor->logical.count || axis->kind != FSH_AXIS_REDUCTION ||
            position < 0 || !is_idle)
            continue;
        FshAxisList *domains[] = {&model->root, &model->logical, &model->allocation, &model->loop};
        for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
            *domains[i] = without_axis(dump->arena, *domains[i], axis);
        model->produce_position -= position < model->produce_position;
    }
}

/* Where fsh needs several element-wise steps for one of nvFuser's, they all get its loops. */
static void schedule_steps(FshDump *dump, const FshDumpTensor *tensor, bool inlines)
{
    for (int number = 1; tensor->definition && !tensor->model.has_root; number++) {
        FshTensor model = tensor->model;
        model.name = fsh_arena_printf(dump->arena, "%s_%d", tensor->model.name, number);
        const FshTensor *step = fsh_draft_tensor(dump->draft, model.name);
        if (!step || fsh_tensor_has_reduction(&model) || step->logical.count != model.logical.count)
            return;
        model.memory = FSH_LOCAL;
        model.has_allocation = false;
        model.allocation = model.logical;
        if (!inlines)
            fsh_restate_schedule(dump->draft, &model);
        else if (model.compute_at || model.produce_position)
            fsh_draft_step(dump->draft, FSH_DRAFT_TRIES,
                           (FshStep){FSH_STEP_INLINE_AT, model.name, FSH_NUMBERS(-1),
                                     .choice = FSH_BEST_EFFORT});
    }
}

static void schedule_loops(FshDump *dump, FshDumpTensor *tensor)
{
    FshDraft *draft = dump->draft;
    FSH_EACH (axis, tensor->model.loop)
        if (fsh_dump_axis(axis)->foreign_type) {
            fsh_draft_stop(draft, "the parallel type %s is not supported",
                           fsh_dump_axis(axis)->foreign_type);
            return;
        }
    if (tensor->foreign_mark) {
        fsh_draft_stop(draft, "`%s` is not supported", tensor->foreign_mark);
        return;
    }
    fsh_dump_fix_factors(dump, &tensor->model);
    drop_idle_reductions(dump, &tensor->model);
    if (fsh_restate_schedule(draft, &tensor->model))
        schedule_steps(dump, tensor, false);
    else if (!draft->import.problems.count)
        fsh_draft_stop(
            draft,
            "the domains of %s do not come by splits and merges from the axes that fsh gives it",
            tensor->model.name);
}

/* These follow from the inlining, so a difference says that fsh inlines otherwise. */
static void compare_produce_positions(FshDump *dump, FshDumpTensorList made)
{
    FSH_EACH (tensor, made) {
        int position = fsh_draft_tensor(dump->draft, tensor->model.name)->produce_position;
        dump->draft->position = tensor->position;
        if (position != tensor->model.produce_position && tensor->definition)
            fsh_draft_note(dump->draft, "%s has produce_pos( %d ) here, and %d in the dump",
                           tensor->model.name, position, tensor->model.produce_position);
    }
}

void fsh_dump_schedule(FshDump *dump)
{
    FshDraft *draft = dump->draft;
    FshDumpTensorList made =
        FSH_SELECT(dump->arena, tensor, dump->tensors, fsh_draft_tensor(draft, tensor->model.name));
    FSH_EACH (tensor, made) {
        draft->position = tensor->position;
        schedule_loops(dump, tensor);
        if (draft->import.problems.count)
            return;
    }
    FSH_EACH (tensor, made) {
        draft->position = tensor->position;
        dump_renumber(dump, &tensor->model, true);
    }
    draft->position = (FshPosition){0, 0};
    dump_free_numbers(dump);
    if (dump->ops.count == 0)
        return;
    FSH_EACH (tensor, made) {
        draft->position = tensor->position;
        schedule_steps(dump, tensor, true);
        fsh_restate_inlining(draft, &tensor->model);
    }
    compare_produce_positions(dump, made);
}
