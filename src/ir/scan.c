/* Running sums, products and extremes. Each element reduces those up to it, under a mask, which is
 * quadratic in the length of the axis but needs no operation that schedules do not know. */
#include "ir/builder.h"
#include "ir/composite.h"

/* A row of `rank` axes, of which only `dim` is not a broadcast. */
static FshTensor *along(FshBuilder *builder, FshTensor *row, int dim, int rank)
{
    bool *flags = FSH_NEW_ARRAY(builder->scratch, bool, rank);
    for (int i = 0; i < rank; i++)
        flags[i] = i != dim;
    return fsh_build_broadcast(builder, row, flags, rank);
}

FshTensor *fsh_build_scan(FshBuilder *builder, FshOperator op, FshTensor *tensor, int dim,
                          const FshScalar *initial)
{
    int rank = tensor ? fsh_tensor_rank(tensor) : 0;
    dim = tensor ? fsh_resolve_dim(builder, tensor, dim, rank) : -1;
    if (dim < 0)
        return NULL;
    FshScalarPool *scalars = builder->fusion->scalars;
    initial = initial ? fsh_scalar_cast(scalars, initial, tensor->dtype) : NULL;
    FshComposite call = fsh_begin_composite(
        builder, (FshComposite){.kind = FSH_COMPOSITE_SCAN,
                                .arguments = {{.tensor = tensor}, {.scalar = initial}},
                                .op = op,
                                .dim = dim});

    FshDType working = fsh_dtype_is_narrow(tensor->dtype) ? FSH_F32 : tensor->dtype;
    FshTensor *terms = fsh_build_unsqueeze(builder, fsh_build_as(builder, tensor, working), dim);
    FshTensor *places = fsh_build_iota(builder, fsh_tensor_sizes(builder, tensor).items[dim],
                                       fsh_integer(scalars, 0), fsh_integer(scalars, 1), FSH_I64);
    int reduced = dim + 1;
    FshTensor *term_place = along(builder, places, reduced, rank + 1);
    FshTensor *own_place = along(builder, places, dim, rank + 1);
    FshOperand choice[] = {
        {.tensor = fsh_build_binary(builder, FSH_OP_LE, term_place, own_place)},
        {.tensor = terms},
        {.scalar = fsh_literal(scalars, fsh_operator_identity(op, working))},
    };
    FshTensor *masked = fsh_build_pointwise(builder, FSH_OP_WHERE, choice).tensor;
    FshTensor *total =
        fsh_build_reduction(builder, op, masked, (FshIntList){&reduced, 1, 1}, false);
    if (initial)
        total = fsh_build_with_scalar(builder, op, total, initial);
    /* A copy drops the reduction axis, so that a schedule counts the result's axes as nvFuser's. */
    bool is_done = total && total->dtype == tensor->dtype && !fsh_tensor_has_reduction(total);
    return fsh_end_composite(builder, call,
                             is_done ? total : fsh_build_cast(builder, total, tensor->dtype));
}
