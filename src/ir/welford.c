/* Welford's one-pass average and sum of squared deviations, and the variance that follows. */
#include <math.h>

#include "ir/broadcast.h"
#include "ir/reduction.h"

static FshWelford trivial_welford(FshBuilder *builder, FshTensor *input, FshTensor *squeezed)
{
    FshScalarPool *scalars = builder->fusion->scalars;
    FshScalarList shape = fsh_tensor_sizes(builder, squeezed);
    FshWelford welford = {0};
    welford.average = squeezed == input ? fsh_build_unary(builder, FSH_OP_SET, input) : squeezed;
    welford.count = fsh_build_full(builder, shape, fsh_integer(scalars, 1), FSH_I64);
    welford.m2 = fsh_build_full(builder, shape, fsh_integer(scalars, 0), squeezed->dtype);
    return welford;
}

FshWelford fsh_build_welford(FshBuilder *builder, FshTensor *tensor, FshIntList dims, bool is_raw)
{
    const bool *flags = tensor ? fsh_mark_reduced(builder, tensor, dims) : NULL;
    FshTensor *real =
        flags ? fsh_build_as(builder, tensor, fsh_working_dtype(tensor->dtype)) : NULL;
    if (!real)
        return (FshWelford){0};

    FshAxisList axes = fsh_visible_axes(builder->scratch, real);
    bool *squeezed = FSH_NEW_ARRAY(builder->scratch, bool, axes.count);
    bool *reduced = FSH_NEW_ARRAY(builder->scratch, bool, axes.count);
    bool reduces = false;
    for (int dim = 0, left = 0; dim < axes.count; dim++) {
        const FshAxis *axis = axes.items[dim];
        squeezed[dim] =
            flags[dim] && !is_raw && axis->kind == FSH_AXIS_BROADCAST && !axis->expanded;
        if (!squeezed[dim]) {
            reduced[left++] = flags[dim];
            reduces |= flags[dim];
        }
    }
    FshTensor *input = fsh_remove_axes(builder, real, squeezed);
    if (!input)
        return (FshWelford){0};
    if (!reduces)
        return trivial_welford(builder, tensor, input);

    FshTensor *outputs[3];
    for (int i = 0; i < 3; i++)
        outputs[i] = fsh_reduced_tensor(builder, input, reduced, i == 2 ? FSH_I64 : input->dtype);
    FshOperand operand = fsh_tensor_operand(input);
    FshOp op = {.kind = FSH_WELFORD, .operands = {&operand, 1, 1}, .outputs = {outputs, 3, 3}};
    if (!fsh_finish_op(builder, &op))
        return (FshWelford){0};
    return (FshWelford){outputs[0], outputs[1], outputs[2]};
}

/* 1 / max(count - correction, 0), in f64. */
static const FshScalar *variance_scale(FshScalarPool *scalars, const FshScalar *count,
                                       const FshScalar *correction)
{
    const FshScalar *freedom =
        fsh_scalar_binary(scalars, FSH_OP_SUB, fsh_scalar_cast(scalars, count, FSH_F64),
                          fsh_scalar_cast(scalars, correction, FSH_F64));
    freedom =
        fsh_scalar_binary(scalars, FSH_OP_MAXIMUM, freedom, fsh_literal(scalars, FSH_REAL(0)));
    return fsh_scalar_apply(scalars, FSH_OP_RECIPROCAL, &freedom, FSH_F64);
}

/* Restores the reduced axes if asked, and a half's dtype. */
static FshTensor *finish_moment(FshBuilder *builder, FshTensor *moment, const FshTensor *input,
                                const bool *kept)
{
    if (fsh_dtype_is_narrow(input->dtype))
        moment = fsh_build_as(builder, moment, input->dtype);
    int rank = fsh_tensor_rank(input);
    return kept && rank ? fsh_build_broadcast(builder, moment, kept, rank) : moment;
}

FshTensor *fsh_build_var_mean(FshBuilder *builder, FshTensor *tensor, FshIntList dims,
                              const FshScalar *correction, bool keepdim, FshTensor **mean)
{
    const bool *flags = tensor ? fsh_mark_reduced(builder, tensor, dims) : NULL;
    if (!flags)
        return NULL;
    FshFusion *fusion = builder->fusion;
    const FshScalar *count = fsh_size_product(builder, fsh_tensor_sizes(builder, tensor), flags);

    /* Welford's average of nothing is 0, but the mean of nothing is NaN. */
    if (!fsh_require(fusion, fsh_integer(fusion->scalars, 1), FSH_AT_MOST, count,
                     "the reduced axes were not empty when it was defined")) {
        fsh_require(fusion, count, FSH_EQUALS, fsh_integer(fusion->scalars, 0),
                    "the reduced axes were empty when it was defined");
        FshScalarList shape = fsh_reduced_shape(builder, tensor, flags, keepdim);
        const FshScalar *nan = fsh_literal(fusion->scalars, (FshValue){FSH_F64, {.real = NAN}});
        FshDType dtype = fsh_dtype_is_real(tensor->dtype) ? tensor->dtype : FSH_F32;
        FshTensor *variance = fsh_build_full(builder, shape, nan, dtype);
        if (mean)
            *mean = fsh_build_full(builder, shape, nan, dtype);
        return variance;
    }

    FshWelford welford = fsh_build_welford(builder, tensor, dims, false);
    FshTensor *variance = fsh_build_with_scalar(builder, FSH_OP_MUL, welford.m2,
                                                variance_scale(fusion->scalars, count, correction));
    variance = finish_moment(builder, variance, tensor, keepdim ? flags : NULL);
    if (mean)
        *mean = finish_moment(builder, welford.average, tensor, keepdim ? flags : NULL);
    return variance;
}
