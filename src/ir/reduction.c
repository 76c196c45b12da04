#include "ir/reduction.h"

#include "ir/broadcast.h"

bool *fsh_mark_reduced(FshBuilder *builder, const FshTensor *tensor, FshIntList dims)
{
    int rank = fsh_tensor_rank(tensor);
    if (rank > 0 && dims.count == 0)
        return fsh_refuse(builder, "name at least one axis of %s to reduce, as in [-1]",
                          fsh_describe_tensor(builder, tensor));
    /* As in PyTorch, a 0-d tensor may be reduced over axis 0 or -1. */
    return fsh_mark_dims(builder, tensor, dims, MAX(rank, 1));
}

FshTensor *fsh_reduced_tensor(FshBuilder *builder, const FshTensor *input, const bool *flags,
                              FshDType dtype)
{
    FshAxisList axes = fsh_visible_axes(builder->scratch, input);
    FshTensor *output = fsh_tensor_new(builder->fusion, dtype);
    for (int dim = 0; dim < axes.count; dim++) {
        if (flags[dim])
            fsh_push_axis(builder, output, FSH_AXIS_REDUCTION,
                          fsh_axis_full_extent(axes.items[dim]));
        else
            fsh_push_like(builder, output, axes.items[dim]);
    }
    return output;
}

FshScalarList fsh_reduced_shape(FshBuilder *builder, const FshTensor *tensor, const bool *flags,
                                bool keepdim)
{
    FshScalarList sizes = fsh_tensor_sizes(builder, tensor);
    FshScalarList shape = {0};
    for (int dim = 0; dim < sizes.count; dim++) {
        if (!flags[dim])
            FSH_PUSH(builder->scratch, shape, sizes.items[dim]);
        else if (keepdim)
            FSH_PUSH(builder->scratch, shape, fsh_integer(builder->fusion->scalars, 1));
    }
    return shape;
}

/* Makes up for the `copies` equal elements that a squeezed, expanded axis stood for. */
static FshTensor *repeat(FshBuilder *builder, FshOperator op, FshTensor *tensor,
                         const FshScalar *copies)
{
    if (!tensor || fsh_is_literal(copies, 1))
        return tensor;
    if (op != FSH_OP_ADD && op != FSH_OP_MUL) {
        FshFusion *fusion = builder->fusion;
        if (!fsh_require(fusion, fsh_integer(fusion->scalars, 1), FSH_AT_MOST, copies,
                         "an empty axis has no largest or smallest element"))
            return fsh_refuse(builder, "an empty axis has no largest or smallest element");
        return tensor;
    }
    FshTensor *repeated =
        fsh_build_with_scalar(builder, op == FSH_OP_ADD ? FSH_OP_MUL : FSH_OP_POW, tensor, copies);
    return fsh_build_as(builder, repeated, tensor->dtype);
}

static FshTensor *reduce(FshBuilder *builder, FshOperator op, FshTensor *tensor, const bool *flags,
                         bool keepdim, bool is_raw)
{
    FshAxisList axes = fsh_visible_axes(builder->scratch, tensor);
    bool *squeezed = FSH_NEW_ARRAY(builder->scratch, bool, axes.count);
    bool *reduced = FSH_NEW_ARRAY(builder->scratch, bool, axes.count);
    int left = 0;
    bool reduces = false;
    for (int dim = 0; dim < axes.count; dim++) {
        squeezed[dim] = flags[dim] && !is_raw && axes.items[dim]->kind == FSH_AXIS_BROADCAST;
        if (!squeezed[dim]) {
            reduced[left++] = flags[dim];
            reduces |= flags[dim];
        }
    }

    FshTensor *result = fsh_remove_axes(builder, tensor, squeezed);
    if (result && reduces) {
        result = fsh_emit_unary_op(builder, (FshOp){.kind = FSH_REDUCTION, .op = op}, result,
                                   fsh_reduced_tensor(builder, result, reduced, result->dtype));
        if (keepdim)
            result = fsh_build_broadcast(builder, result, reduced, left);
    }
    if (left == axes.count)
        return result;
    result = repeat(builder, op, result,
                    fsh_size_product(builder, fsh_tensor_sizes(builder, tensor), squeezed));
    return keepdim ? fsh_build_broadcast(builder, result, squeezed, axes.count) : result;
}

static FshTensor *build(FshBuilder *builder, FshOperator op, FshTensor *tensor, FshIntList dims,
                        bool keepdim, bool is_raw)
{
    const bool *flags = tensor ? fsh_mark_reduced(builder, tensor, dims) : NULL;
    if (!flags)
        return NULL;
    if ((op == FSH_OP_FMAX || op == FSH_OP_FMIN) && !fsh_dtype_is_real(tensor->dtype))
        op = op == FSH_OP_FMAX ? FSH_OP_MAXIMUM : FSH_OP_MINIMUM;
    if (is_raw && tensor->dtype == FSH_BOOL && (op == FSH_OP_ADD || op == FSH_OP_MUL))
        op = op == FSH_OP_ADD ? FSH_OP_MAXIMUM : FSH_OP_MINIMUM;
    if (!is_raw && (op == FSH_OP_ADD || op == FSH_OP_MUL) && !fsh_dtype_is_real(tensor->dtype))
        tensor = fsh_build_as(builder, tensor, FSH_I64);
    if (!tensor || fsh_tensor_rank(tensor) == 0)
        return fsh_build_unary(builder, FSH_OP_SET, tensor);

    FshScalarList sizes = fsh_tensor_sizes(builder, tensor);
    for (int dim = 0; dim < sizes.count && !is_raw; dim++)
        if (flags[dim] && fsh_is_literal(sizes.items[dim], 0))
            return fsh_build_full(
                builder, fsh_reduced_shape(builder, tensor, flags, keepdim),
                fsh_literal(builder->fusion->scalars, fsh_operator_identity(op, tensor->dtype)),
                tensor->dtype);
    return reduce(builder, op, tensor, flags, keepdim, is_raw);
}

FshTensor *fsh_build_reduction(FshBuilder *builder, FshOperator op, FshTensor *tensor,
                               FshIntList dims, bool keepdim)
{
    return build(builder, op, tensor, dims, keepdim, false);
}

FshTensor *fsh_build_raw_reduction(FshBuilder *builder, FshOperator op, FshTensor *tensor,
                                   FshIntList dims, bool keepdim)
{
    return build(builder, op, tensor, dims, keepdim, true);
}

FshTensor *fsh_build_mean(FshBuilder *builder, FshTensor *tensor, FshIntList dims, bool keepdim)
{
    const bool *flags = tensor ? fsh_mark_reduced(builder, tensor, dims) : NULL;
    if (!flags)
        return NULL;
    FshDType working = fsh_working_dtype(tensor->dtype);
    FshTensor *sum = fsh_build_reduction(builder, FSH_OP_ADD,
                                         fsh_build_as(builder, tensor, working), dims, keepdim);
    FshTensor *mean =
        fsh_build_with_scalar(builder, FSH_OP_DIV, sum,
                              fsh_size_product(builder, fsh_tensor_sizes(builder, tensor), flags));
    return fsh_dtype_is_narrow(tensor->dtype) ? fsh_build_as(builder, mean, tensor->dtype) : mean;
}
