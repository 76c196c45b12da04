/* The first stage reduces the chosen loops and keeps the others; the tensor reduces the rest. */
#include "schedule/rfactor.h"

#include "base/limits.h"
#include "ir/notation.h"
#include "schedule/replay.h"
#include "schedule/rewire.h"
#include "schedule/state.h"
#include "schedule/transform.h"

typedef struct {
    FshArena *arena;
    FshFusion *fusion;
    FshTensor *tensor;
    FshAxisMap reduced; /* the chosen axes and their ancestors */
    FshAxisList cut;    /* the tensor's axes that become the first stage's logical domain */
} Plan;

static bool leads_to_chosen(const Plan *plan, const FshTransform *transform)
{
    return fsh_axis_map_get(&plan->reduced, transform->outputs[0]) ||
           fsh_axis_map_get(&plan->reduced, transform->outputs[transform->output_count - 1]);
}

static FshAxisList replace_inputs(FshArena *arena, FshAxisList axes, const FshTransform *transform)
{
    FshAxisList result = {0};
    FSH_EACH (axis, axes) {
        if (axis == transform->inputs[0])
            for (int i = 0; i < transform->output_count; i++)
                FSH_PUSH(arena, result, transform->outputs[i]);
        else if (axis != transform->inputs[transform->input_count - 1])
            FSH_PUSH(arena, result, axis);
    }
    return result;
}

static Plan make_plan(FshArena *arena, FshFusion *fusion, FshTensor *tensor, uint64_t chosen)
{
    FshAxisList axes = {0};
    for (int i = 0; i < tensor->loop.count; i++)
        if (chosen & fsh_bit(i))
            FSH_PUSH(arena, axes, tensor->loop.items[i]);
    Plan plan = {arena, fusion, tensor, fsh_axis_ancestors(arena, axes), tensor->logical};
    FshTransformList transforms = fsh_transforms_between(arena, tensor->logical, tensor->loop);
    FSH_EACH (transform, transforms)
        if (leads_to_chosen(&plan, transform))
            plan.cut = replace_inputs(arena, plan.cut, transform);
    return plan;
}

static void set_stage_kind(const Plan *plan, FshAxis *copy, const FshAxis *original)
{
    bool is_kept =
        original->kind == FSH_AXIS_REDUCTION && !fsh_axis_map_get(&plan->reduced, original);
    copy->kind = is_kept ? FSH_AXIS_ITERATION : original->kind;
}

static void build_first_stage(const Plan *plan, FshTensor *stage)
{
    FshFusion *fusion = plan->fusion;
    const FshTensor *tensor = plan->tensor;
    FshAxisMap images = {.arena = plan->arena};
    FSH_EACH (axis, tensor->root) {
        FshAxis *copy = fsh_axis_clone(&fusion->factory, stage, axis);
        set_stage_kind(plan, copy, axis);
        copy->is_rfactor = axis->is_rfactor || fsh_axis_map_get(&plan->reduced, axis);
        fsh_axis_map_put(&images, axis, copy);
    }
    FshTransformList history = fsh_axis_history(plan->arena, tensor->loop);
    FSH_EACH (model, history) {
        const FshTransform *copy = fsh_repeat_on_images(fusion, &images, model);
        for (int i = 0; i < model->output_count; i++) {
            set_stage_kind(plan, copy->outputs[i], model->outputs[i]);
            copy->outputs[i]->is_rfactor =
                model->outputs[i]->is_rfactor || leads_to_chosen(plan, model);
        }
    }
    fsh_reset_domains(fusion, stage, fsh_axis_images(plan->arena, &images, plan->cut));
    stage->root = fsh_axis_images(fusion->arena, &images, tensor->root);
    stage->has_root = true;
    stage->loop = fsh_axis_images(fusion->arena, &images, tensor->loop);
    for (int i = 0; i < tensor->loop.count; i++)
        fsh_copy_parallel_type(stage->loop.items[i], tensor->loop.items[i]);
    stage->produce_position = tensor->produce_position;
    stage->maybe_produce_position = tensor->maybe_produce_position;
}

static void rebuild_second_stage(const Plan *plan)
{
    FshFusion *fusion = plan->fusion;
    FshTensor *tensor = plan->tensor;
    FshAxisMap images = {.arena = plan->arena};
    FshAxisList logical = {0};
    FSH_EACH (axis, plan->cut) {
        if (fsh_axis_map_get(&plan->reduced, axis))
            continue;
        FSH_PUSH(plan->arena, logical, fsh_axis_clone(&fusion->factory, tensor, axis));
        fsh_axis_map_put(&images, axis, FSH_LAST(logical));
    }
    FshTransformList rest = fsh_transforms_between(plan->arena, plan->cut, tensor->loop);
    FSH_EACH (model, rest)
        fsh_repeat_on_images(fusion, &images, model);

    FshAxisList loop = {0};
    FSH_EACH (axis, tensor->loop) {
        if (fsh_axis_map_get(&plan->reduced, axis))
            continue;
        FSH_PUSH(fusion->arena, loop, fsh_axis_map_get(&images, axis));
        fsh_copy_parallel_type(FSH_LAST(loop), axis);
    }
    fsh_reset_domains(fusion, tensor, logical);
    tensor->loop = loop;
    tensor->produce_position = tensor->maybe_produce_position = 0;
}

static bool check_tensors(FshTensorList tensors, GError **error)
{
    if (!tensors.count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "rfactor needs the result of a reduction");
    const FshTensor *first = tensors.items[0];
    const FshOp *op = first->definition;
    if (!op || !fsh_op_has(op, FSH_REDUCES))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is not the result of a reduction; rfactor the tensor whose loops have "
                        "reduction axes, printed as rS",
                        first->name);
    bool is_whole = tensors.count == op->outputs.count;
    FSH_EACH (output, op->outputs) {
        bool is_listed = FSH_ANY(tensor, tensors, tensor == output);
        is_whole &= is_listed;
        if (output->swizzle[0])
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "cannot rfactor %s, because it is already swizzled; swizzle last",
                            output->name);
    }
    if (!is_whole && op->kind == FSH_WELFORD)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "the three results of a Welford are factored together: A, B, C = "
                        "rfactor([%s, %s, %s], AXES)",
                        op->outputs.items[0]->name, op->outputs.items[1]->name,
                        op->outputs.items[2]->name);
    if (!is_whole && op->kind == FSH_ONLINE)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "an online maximum and sum are factored together: A, B = "
                        "rfactor([%s, %s], AXES)",
                        op->outputs.items[0]->name, op->outputs.items[1]->name);
    return is_whole || fsh_fail(error, FSH_ERROR_SCHEDULE,
                                "%s has no siblings, so factor it alone: N = rfactor(%s, AXES)",
                                first->name, first->name);
}

static bool choose_axes(const FshTensor *tensor, FshIntList axes, uint64_t *chosen, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    uint64_t reductions = 0;
    for (int i = 0; i < tensor->loop.count; i++)
        reductions |= tensor->loop.items[i]->kind == FSH_AXIS_REDUCTION ? fsh_bit(i) : 0;
    FSH_EACH (axis, axes) {
        if (!fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &axis, error))
            return false;
        if (!(reductions & fsh_bit(axis)))
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "%s[%d] is not a reduction axis; the loops are [%s], and those that "
                            "start with r can be factored",
                            tensor->name, axis, fsh_axes_text(arena, tensor->loop));
        *chosen |= fsh_bit(axis);
    }
    if (!*chosen)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "name at least one reduction axis of %s",
                        tensor->name);
    if (*chosen == reductions)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "rfactor must leave %s a reduction axis for the second stage; split one "
                        "first and factor only a part",
                        tensor->name);
    return true;
}

static bool check_plan(const Plan *plan, GError **error)
{
    const FshTensor *tensor = plan->tensor;
    if (fsh_has_hand_made_loops(tensor))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "the loops of %s come from an added axis or an undone transform; rfactor "
                        "first, or start over with `set_loop %s logical`",
                        tensor->name, tensor->name);
    FshAxisMap ancestors = fsh_axis_ancestors(plan->arena, tensor->loop);
    FSH_EACH (axis, tensor->logical)
        if (!fsh_axis_map_get(&ancestors, axis))
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "the loops of %s no longer come from its logical axes, because a "
                            "producer was replayed on it; propagate from %s instead",
                            tensor->name, tensor->name);
    if (plan->cut.count > FSH_MAX_RANK)
        return fsh_fail(error, FSH_ERROR_LIMIT,
                        "the first stage of %s would have %d axes, and the limit is %d",
                        tensor->name, plan->cut.count, FSH_MAX_RANK);
    return true;
}

/* A half is accumulated in f32 and rounded once, however the work is divided. */
static FshDType partial_dtype(const FshTensor *tensor)
{
    FshOperator op = tensor->definition->op;
    bool rounds = op == FSH_OP_ADD || op == FSH_OP_MUL;
    return rounds && fsh_dtype_is_narrow(tensor->dtype) ? FSH_F32 : tensor->dtype;
}

const FshTensor *fsh_partial_stage_of(const FshTensor *tensor)
{
    while (tensor && tensor->definition && tensor->definition->kind == FSH_POINTWISE &&
           tensor->definition->op == FSH_OP_SET)
        tensor = tensor->definition->operands.items[0].tensor;
    return tensor && tensor->has_root && fsh_tensor_has_reduction(tensor) ? tensor : NULL;
}

bool fsh_holds_widened_partials(const FshTensor *tensor)
{
    const FshTensor *operand = tensor;
    for (const FshTensor *stage; (stage = fsh_partial_stage_of(operand));)
        operand = stage->definition->operands.items[0].tensor;
    return tensor->dtype != operand->dtype && fsh_dtype_is_narrow(operand->dtype);
}

static FshTensor *factor_tensor(FshArena *arena, FshFusion *fusion, FshTensor *tensor,
                                uint64_t chosen)
{
    Plan plan = make_plan(arena, fusion, tensor, chosen);
    FshTensor *stage = fsh_tensor_new(fusion, partial_dtype(tensor));
    build_first_stage(&plan, stage);
    rebuild_second_stage(&plan);
    fsh_hand_over_definition(tensor, stage);
    return stage;
}

bool fsh_rfactor(FshFusion *fusion, FshTensorList tensors, FshIntList axes, FshTensorList *stages,
                 GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    uint64_t chosen = 0;
    if (!check_tensors(tensors, error) || !choose_axes(tensors.items[0], axes, &chosen, error))
        return false;
    FshTensor *leader = tensors.items[0];
    Plan plan = make_plan(arena, fusion, leader, chosen);
    if (!check_plan(&plan, error))
        return false;
    for (int i = 1; i < tensors.count; i++)
        if (!fsh_replay_sibling(fusion, leader, tensors.items[i], false, error))
            return false;

    FshOp *first = leader->definition;
    FshOp second = {.kind = first->kind, .op = first->op};
    for (size_t i = 0; i < G_N_ELEMENTS(second.stands_for); i++)
        second.stands_for[i] = g_steal_pointer(&first->stands_for[i]);
    second.outputs = FSH_COPY_LIST(arena, first->outputs);
    *stages = FSH_COPY_LIST(fusion->arena, tensors);
    /* nvFuser makes the siblings' stages before the leader's. */
    for (int i = 1; i <= tensors.count; i++)
        stages->items[i % tensors.count] =
            factor_tensor(arena, fusion, tensors.items[i % tensors.count], chosen);
    FSH_EACH (stage, first->outputs)
        FSH_PUSH(arena, second.operands, (FshOperand){.tensor = stage});
    fsh_op_add(fusion, &second);
    fsh_note_inserted_op(fusion);
    return true;
}
