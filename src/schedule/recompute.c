/* Repeats one operation, with a copy of its result's axes from the root to the logical domain. */
#include "schedule/recompute.h"

#include "schedule/axis_map.h"
#include "schedule/rewire.h"

bool fsh_can_recompute(const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    if (!op || !fsh_op_has(op, FSH_REDUCES))
        return op;
    const FshOp *terms = op->operands.items[0].tensor->definition;
    return op->kind == FSH_REDUCTION && op->op == FSH_OP_ADD && !tensor->has_root && terms &&
           terms->kind == FSH_POINTWISE && terms->op == FSH_OP_MUL;
}

static bool check_recompute(const FshFusion *fusion, const FshTensor *tensor,
                            FshTensorList consumers, GError **error)
{
    if (!fsh_can_recompute(tensor))
        return fsh_fail(
            error, FSH_ERROR_SCHEDULE,
            "cannot recompute %s: only an element-wise operation, a view, a lookup, a factory or a "
            "sum of products can be repeated",
            tensor->name);
    if (!consumers.count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "list the consumers of %s that are to read the new tensor", tensor->name);
    if (fusion->segment_count > 1)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot recompute %s, because the fusion is already cut into kernels; "
                        "recompute before `segment`",
                        tensor->name);
    const FshTensor *inlined = tensor->compute_at ? tensor : NULL;
    FSH_EACH (operand, tensor->definition->operands)
        if (operand.tensor && operand.tensor->compute_at)
            inlined = operand.tensor;
    if (inlined)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot recompute %s, because %s is already inlined at %d; recompute "
                        "before inlining",
                        tensor->name, inlined->name, inlined->compute_at);
    return fsh_check_readers(tensor, consumers, error);
}

/* A reshape may have given its axes other extents than its transforms would. */
static void pair_twin(FshAxisMap *twins, FshAxis *axis, FshAxis *twin)
{
    twin->kind = axis->kind;
    twin->extent = axis->extent;
    twin->expanded = axis->expanded;
    twin->is_rfactor = axis->is_rfactor;
    fsh_axis_map_put(twins, axis, twin);
}

static void copy_domains(FshFusion *fusion, const FshTensor *tensor, FshTensor *twin)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisMap twins = {.arena = arena};
    FSH_EACH (axis, tensor->root)
        pair_twin(&twins, axis, fsh_axis_new(&fusion->factory, twin, axis->kind, axis->extent));
    FshTransformList transforms = fsh_transforms_between(arena, tensor->root, tensor->logical);
    FSH_EACH (model, transforms) {
        FshAxisList inputs =
            fsh_axis_images(arena, &twins, (FshAxisList){model->inputs, model->input_count, 0});
        const FshTransform *repeated = fsh_transform_repeat(&fusion->factory, model, inputs.items);
        for (int i = 0; i < model->output_count; i++)
            pair_twin(&twins, model->outputs[i], repeated->outputs[i]);
    }
    fsh_reset_domains(fusion, twin, fsh_axis_images(arena, &twins, tensor->logical));
    twin->root = fsh_axis_images(fusion->arena, &twins, tensor->root);
    twin->has_root = tensor->has_root;
}

FshTensor *fsh_recompute(FshFusion *fusion, FshTensor *tensor, FshTensorList consumers,
                         GError **error)
{
    if (!check_recompute(fusion, tensor, consumers, error))
        return NULL;
    FshTensor *twin = fsh_tensor_new(fusion, tensor->dtype);
    copy_domains(fusion, tensor, twin);
    FshOp op = *tensor->definition;
    op.outputs = (FshTensorList){&twin, 1, 1};
    fsh_op_add(fusion, &op);
    fsh_redirect_uses(fusion, tensor, twin, consumers);
    return twin;
}
