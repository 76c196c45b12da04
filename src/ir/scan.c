/* Running sums, products and extremes. */
#include "ir/builder.h"

FshTensor *fsh_build_scan(FshBuilder *builder, FshOperator op, FshTensor *tensor, int dim,
                          const FshScalar *initial)
{
    dim = tensor ? fsh_resolve_dim(builder, tensor, dim, fsh_tensor_rank(tensor)) : -1;
    if (dim < 0)
        return NULL;
    if (tensor->dtype == FSH_BOOL && (op == FSH_OP_ADD || op == FSH_OP_MUL))
        op = op == FSH_OP_ADD ? FSH_OP_MAXIMUM : FSH_OP_MINIMUM;

    FshAxisList axes = fsh_visible_axes(builder->scratch, tensor);
    FshTensor *output = fsh_tensor_new(builder->fusion, tensor->dtype);
    for (int i = 0; i < axes.count; i++) {
        /* Equal elements have different running totals. */
        const FshScalar *extent = fsh_axis_full_extent(axes.items[i]);
        if (i == dim && extent != axes.items[i]->extent)
            fsh_push_axis(builder, output, FSH_AXIS_ITERATION, extent);
        else
            fsh_push_like(builder, output, axes.items[i]);
    }
    FshOperand operands[] = {
        {.tensor = tensor},
        {.scalar =
             initial ? fsh_scalar_cast(builder->fusion->scalars, initial, tensor->dtype) : NULL},
    };
    return fsh_emit_op(builder, (FshOp){.kind = FSH_SCAN, .op = op, .dim = dim}, operands,
                       initial ? 2 : 1, output);
}
