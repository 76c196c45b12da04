#include "ir/broadcast.h"

static int count_flags(const bool *flags, int count)
{
    int set = 0;
    for (int i = 0; i < count; i++)
        set += flags[i];
    return set;
}

static FshOp flagged_op(FshBuilder *builder, FshOpKind kind, const bool *flags, int count)
{
    return (FshOp){.kind = kind,
                   .flags = fsh_arena_copy(builder->fusion->arena, flags, (size_t)count)};
}

FshTensor *fsh_build_broadcast(FshBuilder *builder, FshTensor *tensor, const bool *flags, int rank)
{
    if (!tensor)
        return NULL;
    FshAxisList axes = fsh_visible_axes(builder->scratch, tensor);
    int kept = rank - count_flags(flags, rank);
    if (kept != axes.count)
        return fsh_refuse(builder,
                          "the flags need one false for each axis of %s, so %d, but have %d; true "
                          "marks a new axis",
                          fsh_describe_tensor(builder, tensor), axes.count, kept);
    if (kept == rank)
        return fsh_build_unary(builder, FSH_OP_SET, tensor);

    FshTensor *output = fsh_tensor_new(builder->fusion, tensor->dtype);
    for (int dim = 0, next = 0; dim < rank; dim++) {
        if (flags[dim])
            fsh_push_broadcast(builder, output);
        else
            fsh_push_like(builder, output, axes.items[next++]);
    }
    return fsh_emit_unary_op(builder, flagged_op(builder, FSH_BROADCAST, flags, rank), tensor,
                             output);
}

FshTensor *fsh_build_raised(FshBuilder *builder, FshTensor *tensor, int rank)
{
    int missing = tensor ? rank - fsh_tensor_rank(tensor) : 0;
    if (missing <= 0)
        return tensor;
    bool *flags = FSH_NEW_ARRAY(builder->scratch, bool, rank);
    for (int dim = 0; dim < missing; dim++)
        flags[dim] = true;
    return fsh_build_broadcast(builder, tensor, flags, rank);
}

FshTensor *fsh_build_broadcast_in_dim(FshBuilder *builder, FshTensor *tensor, FshScalarList shape,
                                      FshIntList dims)
{
    if (!tensor)
        return NULL;
    if (dims.count != fsh_tensor_rank(tensor))
        return fsh_refuse(
            builder, "DIMS says where each axis of %s goes, so it needs %d entries, not %d",
            fsh_describe_tensor(builder, tensor), fsh_tensor_rank(tensor), dims.count);
    bool *flags = FSH_NEW_ARRAY(builder->scratch, bool, shape.count);
    for (int dim = 0; dim < shape.count; dim++)
        flags[dim] = true;
    int previous = -1;
    FSH_EACH (given, dims) {
        int dim = given < 0 ? given + shape.count : given;
        if (dim < 0 || dim >= shape.count)
            return fsh_refuse(builder, "axis %d is out of range for a shape of %d sizes", given,
                              shape.count);
        if (dim <= previous)
            return fsh_refuse(builder, "DIMS must rise; to reorder axes, use permute() first");
        flags[dim] = false;
        previous = dim;
    }
    return fsh_build_expand(builder, fsh_build_broadcast(builder, tensor, flags, shape.count),
                            shape);
}

FshTensor *fsh_build_unsqueeze(FshBuilder *builder, FshTensor *tensor, int dim)
{
    if (!tensor)
        return NULL;
    int rank = fsh_tensor_rank(tensor) + 1;
    const bool *flags = fsh_mark_dims(builder, tensor, (FshIntList){&dim, 1, 1}, rank);
    return flags ? fsh_build_broadcast(builder, tensor, flags, rank) : NULL;
}

FshTensor *fsh_remove_axes(FshBuilder *builder, FshTensor *tensor, const bool *flags)
{
    FshAxisList axes = fsh_visible_axes(builder->scratch, tensor);
    if (!count_flags(flags, axes.count))
        return tensor;
    FshTensor *output = fsh_tensor_new(builder->fusion, tensor->dtype);
    for (int dim = 0; dim < axes.count; dim++)
        if (!flags[dim])
            fsh_push_like(builder, output, axes.items[dim]);
    return fsh_emit_unary_op(builder, flagged_op(builder, FSH_SQUEEZE, flags, axes.count), tensor,
                             output);
}

FshTensor *fsh_build_squeeze(FshBuilder *builder, FshTensor *tensor, FshIntList dims,
                             bool even_expanded)
{
    if (!tensor)
        return NULL;
    FshAxisList axes = fsh_visible_axes(builder->scratch, tensor);
    const bool *flags = fsh_mark_dims(builder, tensor, dims, axes.count);
    if (!flags)
        return NULL;
    for (int dim = 0; dim < axes.count; dim++) {
        const FshAxis *axis = axes.items[dim];
        if (flags[dim] && axis->kind != FSH_AXIS_BROADCAST)
            return fsh_refuse(builder, "axis %d of %s is not a broadcast; to drop it, use %s", dim,
                              fsh_describe_tensor(builder, tensor),
                              fsh_size(axis->extent) == 1 ? "reshape()" : "slice() first");
        if (flags[dim] && axis->expanded && !even_expanded)
            return fsh_refuse(builder, "axis %d of %s is expanded; add expanded=true to drop it",
                              dim, fsh_describe_tensor(builder, tensor));
    }
    return dims.count ? fsh_remove_axes(builder, tensor, flags)
                      : fsh_build_unary(builder, FSH_OP_SET, tensor);
}

/* Gives `axis`, a copy of the operand's, the requested size. False if it cannot have it. */
static bool expand_axis(FshBuilder *builder, FshAxis *axis, const FshScalar *size)
{
    if (fsh_is_literal(size, -1))
        return true;
    if (!axis->expanded && axis->extent->is_constant && fsh_size(axis->extent) == 1) {
        if (!fsh_is_literal(size, 1)) {
            axis->kind = FSH_AXIS_BROADCAST;
            axis->extent = fsh_integer(builder->fusion->scalars, 1);
            axis->expanded = size;
        }
        return fsh_require_size(builder, size);
    }
    if (!fsh_require(builder->fusion, fsh_axis_full_extent(axis), FSH_EQUALS, size,
                     "only broadcast axes can be expanded"))
        return false;
    if (axis->kind == FSH_AXIS_ITERATION && !axis->extent->is_constant)
        axis->extent = size;
    return true;
}

FshTensor *fsh_build_expand(FshBuilder *builder, FshTensor *tensor, FshScalarList shape)
{
    if (tensor && shape.count < fsh_tensor_rank(tensor))
        return fsh_refuse(builder, "the shape needs a size for each axis of %s; -1 keeps an axis",
                          fsh_describe_tensor(builder, tensor));
    FshTensor *input = fsh_build_raised(builder, tensor, shape.count);
    if (!input)
        return NULL;

    FshAxisList axes = fsh_visible_axes(builder->scratch, input);
    FshTensor *output = fsh_tensor_new(builder->fusion, input->dtype);
    FshOp op = {.kind = FSH_POINTWISE, .op = FSH_OP_SET};
    for (int dim = 0; dim < axes.count; dim++) {
        const FshAxis *model = axes.items[dim];
        FshAxis *axis = fsh_push_like(builder, output, model);
        axis->is_rfactor = model->is_rfactor;
        if (!expand_axis(builder, axis, shape.items[dim]))
            return fsh_refuse(builder,
                              "cannot expand axis %d of %s to %s: only a broadcast axis, such as a "
                              "literal 1, can change its size; -1 keeps an axis",
                              dim, fsh_describe_tensor(builder, input),
                              fsh_describe_size(builder, shape.items[dim]));
        if (axis->expanded != model->expanded)
            op.kind = FSH_EXPAND;
    }
    return fsh_emit_unary_op(builder, op, input, output);
}
