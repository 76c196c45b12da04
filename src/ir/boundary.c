/* A fusion's outputs. */
#include "ir/builder.h"
#include "ir/layout.h"

static FshTensor *check_alias(FshBuilder *builder, FshTensor *output, const FshTensor *input)
{
    if (!input->is_input)
        return fsh_refuse(builder, "an output can only take the place of an input, and %s is none",
                          input->name);
    FSH_EACH (other, builder->fusion->outputs)
        if (other->aliased_input == input)
            return fsh_refuse(builder, "%s is already overwritten by %s", input->name, other->name);
    FSH_EACH (axis, input->logical)
        if (axis->expanded)
            return fsh_refuse(builder,
                              "%s is expanded, so its elements share their memory and "
                              "cannot be written",
                              input->name);
    if (fsh_layout_may_overlap(fsh_layout_new(builder->scratch, input)))
        return fsh_refuse(builder,
                          "the strides of %s let its elements overlap, so it cannot be written",
                          input->name);

    FshScalarList sizes = fsh_tensor_sizes(builder, output);
    FshScalarList wanted = fsh_tensor_sizes(builder, input);
    bool agrees = output->dtype == input->dtype && sizes.count == wanted.count;
    for (int dim = 0; agrees && dim < sizes.count; dim++)
        agrees = fsh_require(builder->fusion, sizes.items[dim], FSH_EQUALS, wanted.items[dim],
                             "an output has the shape of the input that it overwrites");
    if (!agrees)
        return fsh_refuse(builder, "%s cannot overwrite %s: dtype and shape must be the same",
                          fsh_describe_tensor(builder, output),
                          fsh_describe_tensor(builder, input));
    return output;
}

/* Scheduling sees only what reaches an output, so ops that come to life now are as good as new. */
static bool check_revived(FshBuilder *builder, FshTensor *output)
{
    FshFusion *fusion = builder->fusion;
    if (!fusion->schedule && fusion->segment_count == 1)
        return true;
    int known = fsh_live_ops(builder->scratch, fusion).count;
    FSH_PUSH(fusion->arena, fusion->outputs, output);
    FshOpList ops = fsh_live_ops(builder->scratch, fusion);
    fusion->outputs.count--;
    for (int i = known; i < ops.count; i++) {
        FSH_EACH (operand, ops.items[i]->operands)
            if (operand.tensor && !fsh_check_readable(builder, operand.tensor))
                return false;
        FSH_EACH (revived, ops.items[i]->outputs)
            revived->segment = fusion->segment_count - 1;
    }
    return true;
}

FshTensor *fsh_build_output(FshBuilder *builder, FshTensor *tensor, FshTensor *alias)
{
    if (!tensor)
        return NULL;
    g_assert(!tensor->is_input);
    if (tensor->is_output)
        return fsh_refuse(builder, "%s is already an output; for a second one, copy it with set()",
                          tensor->name);
    if (tensor->stages || tensor->padding || tensor->swizzle[0])
        return fsh_refuse(builder,
                          "%s is scheduled as a buffer inside the kernel, and an output lives in "
                          "global memory; copy it with set()",
                          tensor->name);
    if ((alias && !check_alias(builder, tensor, alias)) || !check_revived(builder, tensor))
        return NULL;
    tensor->is_output = true;
    tensor->memory = FSH_GLOBAL;
    tensor->aliased_input = alias;
    FSH_PUSH(builder->fusion->arena, builder->fusion->outputs, tensor);
    return tensor;
}
