#include "nvfuser/dump/schedule.h"

#include "nvfuser/draft/restate.h"
#include "nvfuser/dump/scalar.h"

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

static bool is_scheduled(const FshTensor *model)
{
    bool is_plain = model->loop.count == model->logical.count && !model->compute_at &&
                    !model->has_allocation && model->memory != FSH_SHARED;
    for (int i = 0; is_plain && i < model->loop.count; i++)
        is_plain = model->loop.items[i] == model->logical.items[i] &&
                   model->loop.items[i]->parallel == FSH_SERIAL;
    return !is_plain;
}

static void schedule_loops(FshDump *dump, FshDumpTensor *tensor)
{
    FshDraft *draft = dump->draft;
    if (draft->import.problems.count)
        return;
    draft->position = tensor->position;
    FSH_EACH (axis, tensor->model.loop)
        if (fsh_dump_axis(axis)->foreign_type) {
            fsh_draft_stop(draft, "the parallel type %s is not supported",
                           fsh_dump_axis(axis)->foreign_type);
            return;
        }
    if (tensor->mention->foreign_mark) {
        fsh_draft_stop(draft, "`%s` is not supported", tensor->mention->foreign_mark);
        return;
    }
    if (FSH_ANY(axis, tensor->mention->axes, axis.is_clustered))
        fsh_draft_note(draft, "fsh has no clusters, so its own lowering reduces across the grid");
    drop_idle_reductions(dump, &tensor->model);
    if (fsh_restate_schedule(draft, &tensor->model))
        schedule_steps(dump, tensor, false);
    else if (!draft->import.problems.count && is_scheduled(&tensor->model))
        fsh_draft_stop(
            draft, "the domains of %s do not come by transforms from the axes that fsh gives it",
            tensor->model.name);
}

/* These follow from the inlining, so a difference says that fsh inlines otherwise. */
static void compare_produce_positions(FshDump *dump, FshDumpTensorList made)
{
    FSH_EACH (tensor, made) {
        int position = fsh_draft_tensor(dump->draft, tensor->model.name)->produce_position;
        dump->draft->position = tensor->position;
        if (position != tensor->model.produce_position && tensor->definition &&
            !tensor->is_left_to_aten)
            fsh_draft_note(dump->draft, "%s has produce_pos( %d ) here, and %d in the dump",
                           tensor->model.name, position, tensor->model.produce_position);
    }
}

static FshDumpTensorList own_tensors(const FshDump *dump)
{
    return FSH_SELECT(dump->arena, tensor, dump->tensors, tensor->is_made && !tensor->is_foreign);
}

void fsh_dump_restate_loops(FshDump *dump)
{
    FshDumpTensorList made = own_tensors(dump);
    FshDumpTensorList borrowers = {0};
    FSH_EACH (tensor, made) {
        dump->draft->position = tensor->position;
        fsh_dump_fix_factors(dump, &tensor->model);
        if (tensor->definition) {
            fsh_restate_offer_resizes(dump->draft, &tensor->model);
            fsh_restate_offer_splits(dump->draft, &tensor->model);
        }
    }
    FSH_EACH (tensor, made)
        if (fsh_borrows_axes(dump->arena, &tensor->model))
            FSH_PUSH(dump->arena, borrowers, tensor);
        else
            schedule_loops(dump, tensor);
    while (borrowers.count)
        schedule_loops(dump, borrowers.items[--borrowers.count]);
}

/* A tensor that stands by itself has only its copy to share loops and threads with. */
static void inline_alone(FshDraft *draft, const FshTensor *model)
{
    const char *copy = fsh_arena_printf(draft->arena, "%s_out", model->name);
    FshStep step = {FSH_STEP_PROPAGATE, model->name, .names = {&copy, 1, 0}};
    if (fsh_draft_tensor(draft, copy) && fsh_draft_apply(draft, step)) {
        step.kind = FSH_STEP_PARALLELIZE_LIKE;
        for (FshParallelType type = FSH_BIDX; fsh_is_hardware_type(type); type++)
            step.types |= 1U << type;
        fsh_draft_apply(draft, step);
    }
    fsh_restate_inlining(draft, model);
}

void fsh_dump_restate_inlining(FshDump *dump)
{
    FshDumpTensorList made = own_tensors(dump);
    FSH_EACH (tensor, made) {
        dump->draft->position = tensor->position;
        if (dump->ops.count) {
            schedule_steps(dump, tensor, true);
            fsh_restate_inlining(dump->draft, &tensor->model);
        } else {
            inline_alone(dump->draft, &tensor->model);
        }
    }
    FSH_EACH (tensor, made) {
        dump->draft->position = tensor->position;
        if (dump->ops.count)
            fsh_restate_compute_with(dump->draft, &tensor->model);
    }
    if (dump->ops.count && !dump->draft->import.problems.count)
        compare_produce_positions(dump, made);
}
