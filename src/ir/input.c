#include "ir/input.h"

#include "base/limits.h"
#include "ir/builder.h"

static bool follow_stride_order(FshBuilder *builder, FshIntList ranks, int *order)
{
    uint64_t taken = 0;
    for (int dim = 0; dim < ranks.count; dim++) {
        int rank = ranks.items[dim] + (ranks.items[dim] < 0 ? ranks.count : 0);
        if (rank < 0 || rank >= ranks.count || taken >> rank & 1)
            return fsh_refuse(builder, "the stride order needs each number from 0 to %d once",
                              ranks.count - 1);
        taken |= UINT64_C(1) << rank;
        order[ranks.count - 1 - rank] = dim;
    }
    return true;
}

static bool has_zero_stride(const FshInputOptions *options, int dim)
{
    const FshScalar *stride = options->strides.count ? options->strides.items[dim] : NULL;
    return stride && stride->is_constant && fsh_size(stride) == 0;
}

static bool find_order(FshBuilder *builder, FshAxisList axes, const FshInputOptions *options,
                       int *order)
{
    if (options->stride_order.count)
        return follow_stride_order(builder, options->stride_order, order);
    int64_t strides[FSH_MAX_RANK];
    bool fixed[FSH_MAX_RANK];
    for (int dim = 0; dim < axes.count; dim++) {
        strides[dim] = options->strides.count ? fsh_size(options->strides.items[dim]) : 1;
        fixed[dim] = axes.items[dim]->kind == FSH_AXIS_BROADCAST || has_zero_stride(options, dim);
    }
    fsh_order_by_stride(axes.count, strides, fixed, order);
    return true;
}

static bool expand_if_declared(FshBuilder *builder, FshAxis *axis, FshContiguity contiguity,
                               const FshInputOptions *options, int dim)
{
    bool has_no_stride = has_zero_stride(options, dim);
    bool is_expanded = contiguity == FSH_CONTIGUITY_OPEN
                           ? has_no_stride && !fsh_is_literal(axis->extent, 0)
                           : contiguity == FSH_CONTIGUITY_NONE;
    if (!is_expanded || axis->kind == FSH_AXIS_BROADCAST)
        return true;
    if (options->strides.count && !has_no_stride)
        return fsh_refuse(builder,
                          "axis %d is expanded, as its contiguity is none, so its stride must be 0",
                          dim);
    axis->kind = FSH_AXIS_BROADCAST;
    axis->expanded = axis->extent;
    axis->extent = fsh_integer(builder->fusion->scalars, 1);
    return true;
}

static bool check_options(FshBuilder *builder, int rank, const FshInputOptions *options)
{
    FSH_EACH (stride, options->strides)
        if (!fsh_require(builder->fusion, fsh_integer(builder->fusion->scalars, 0), FSH_AT_MOST,
                         stride, "a stride cannot be negative"))
            return fsh_refuse(builder, stride->overflows ? "a stride overflows 64 bits"
                                                         : "a stride cannot be negative");
    if (options->offset < 0)
        return fsh_refuse(builder, "a storage offset cannot be negative");
    if (options->is_cpu && rank > 0)
        return fsh_refuse(builder, "only a tensor with no axes can stay on the CPU");
    return true;
}

static bool check_values(FshBuilder *builder, const FshTensor *input, FshGivenValues values)
{
    if (values.kind == FSH_VALUES_EYE && input->logical.count < 2)
        return fsh_refuse(builder, "an identity matrix needs at least two axes");
    if (values.kind != FSH_VALUES_LIST)
        return true;
    int64_t count = fsh_size(fsh_size_product(builder, fsh_tensor_sizes(builder, input), NULL));
    return count == values.scalars.count ||
           fsh_refuse(builder, "the input has %" PRId64 " elements, and the list of values has %d",
                      count, values.scalars.count);
}

FshTensor *fsh_add_input(FshBuilder *builder, FshDType dtype, FshScalarList shape,
                         const FshInputOptions *options)
{
    FshFusion *fusion = builder->fusion;
    FshArena *arena = fusion->arena;
    FshTensor *input = fsh_tensor_new(fusion, dtype);
    input->is_input = true;
    input->memory = FSH_GLOBAL;
    int order[FSH_MAX_RANK] = {0};
    if (!fsh_push_shape(builder, input, shape) || !fsh_finish_tensor(builder, input) ||
        !check_options(builder, shape.count, options) ||
        !check_values(builder, input, options->values) ||
        !find_order(builder, input->logical, options, order))
        return NULL;

    FshInputOptions kept = *options;
    kept.strides = FSH_COPY_LIST(arena, options->strides);
    kept.stride_order = FSH_COPY_LIST(arena, options->stride_order);
    kept.contiguity = FSH_COPY_LIST(arena, options->contiguity);
    kept.values.scalars = FSH_COPY_LIST(arena, options->values.scalars);
    for (int place = 0; place < shape.count; place++) {
        FshAxis *axis = input->logical.items[order[place]];
        if (!expand_if_declared(builder, axis,
                                kept.contiguity.count ? kept.contiguity.items[place]
                                                      : FSH_CONTIGUITY_OPEN,
                                options, order[place]))
            return NULL;
        FSH_PUSH(arena, kept.axes, axis);
        input->has_allocation |= order[place] != place;
    }
    input->allocation = FSH_COPY_LIST(arena, kept.axes);
    input->options = fsh_arena_copy(arena, &kept, sizeof kept);
    FSH_PUSH(arena, fusion->inputs, fsh_tensor_operand(input));
    return fsh_finish_tensor(builder, input);
}
