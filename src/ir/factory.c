/* Tensors made from scalars alone: constants, sequences and random numbers. */
#include "ir/builder.h"
#include "ir/composite.h"

static FshTensor *make(FshBuilder *builder, FshOpKind kind, FshScalarList shape, FshDType dtype,
                       FshOperand *operands, int count)
{
    FshTensor *output = fsh_tensor_new(builder->fusion, dtype);
    if (!fsh_push_shape(builder, output, shape))
        return NULL;
    return fsh_emit_op(builder, (FshOp){.kind = kind}, operands, count, output);
}

static FshOperand as(FshBuilder *builder, const FshScalar *scalar, FshDType dtype)
{
    return fsh_scalar_operand(fsh_scalar_cast(builder->fusion->scalars, scalar, dtype));
}

FshTensor *fsh_build_full(FshBuilder *builder, FshScalarList shape, const FshScalar *value,
                          FshDType dtype)
{
    FshOperand operand = as(builder, value, dtype);
    return make(builder, FSH_FULL, shape, dtype, &operand, 1);
}

FshTensor *fsh_build_iota(FshBuilder *builder, const FshScalar *length, const FshScalar *start,
                          const FshScalar *step, FshDType dtype)
{
    if (dtype == FSH_BOOL)
        return fsh_refuse(builder, "iota cannot count in bool; use an integer or real dtype");
    /* Count in a dtype that holds the start and the step, and round once at the end. */
    FshDType working = fsh_dtype_is_narrow(dtype) ? FSH_F32 : dtype;
    if (!fsh_dtype_is_real(dtype) &&
        (fsh_dtype_is_real(start->value.dtype) || fsh_dtype_is_real(step->value.dtype)))
        working = FSH_F64;
    FshOperand operands[] = {as(builder, start, working), as(builder, step, working)};
    FshTensor *iota = make(builder, FSH_IOTA, (FshScalarList){&length, 1, 1}, working, operands, 2);
    return fsh_build_as(builder, iota, dtype);
}

/* Each seed owns two streams, since a normal number takes two draws. Without a seed, the op's own
 * number, negated, stands in for one. */
static FshTensor *draw(FshBuilder *builder, FshScalarList shape, FshDType dtype,
                       const FshScalar *seed, int which)
{
    FshScalarPool *scalars = builder->fusion->scalars;
    if (!fsh_dtype_is_real(dtype))
        return fsh_refuse(builder, "random tensors have a real dtype; cast the result to %s",
                          fsh_dtype_name(dtype));
    if (!seed)
        seed = fsh_integer(scalars, -1 - builder->fusion->ops.count);
    const FshScalar *first = fsh_scalar_binary(scalars, FSH_OP_MUL, seed, fsh_integer(scalars, 2));
    FshOperand stream = {
        .scalar = fsh_scalar_binary(scalars, FSH_OP_ADD, first, fsh_integer(scalars, which))};
    return make(builder, FSH_UNIFORM, shape, fsh_working_dtype(dtype), &stream, 1);
}

/* tensor * scale + shift, as `dtype`, without the steps that change nothing. */
static FshTensor *spread(FshBuilder *builder, FshTensor *tensor, const FshScalar *scale,
                         const FshScalar *shift, FshDType dtype)
{
    if (as(builder, scale, FSH_F64).scalar != fsh_real_literal(builder, 1))
        tensor = fsh_build_with_scalar(builder, FSH_OP_MUL, tensor, scale);
    if (as(builder, shift, FSH_F64).scalar != fsh_real_literal(builder, 0))
        tensor = fsh_build_with_scalar(builder, FSH_OP_ADD, tensor, shift);
    return fsh_build_as(builder, tensor, dtype);
}

static FshComposite begin_drawing(FshBuilder *builder, FshCompositeKind kind,
                                  const FshScalar *first, const FshScalar *second,
                                  const FshScalar *seed)
{
    return fsh_begin_composite(builder, (FshComposite){.kind = kind,
                                                       .arguments = {as(builder, first, FSH_F64),
                                                                     as(builder, second, FSH_F64),
                                                                     {.scalar = seed}}});
}

FshTensor *fsh_build_uniform(FshBuilder *builder, FshScalarList shape, const FshScalar *low,
                             const FshScalar *high, FshDType dtype, const FshScalar *seed)
{
    const FshScalar *width =
        fsh_scalar_binary(builder->fusion->scalars, FSH_OP_SUB, as(builder, high, FSH_F64).scalar,
                          as(builder, low, FSH_F64).scalar);
    FshComposite call = begin_drawing(builder, FSH_COMPOSITE_UNIFORM, low, high, seed);
    return fsh_end_composite(
        builder, call, spread(builder, draw(builder, shape, dtype, seed, 0), width, low, dtype));
}

/* Box and Muller's transform: sqrt(-2 log u) * cos(2 pi v). */
FshTensor *fsh_build_normal(FshBuilder *builder, FshScalarList shape, const FshScalar *mean,
                            const FshScalar *deviation, FshDType dtype, const FshScalar *seed)
{
    FshComposite call = begin_drawing(builder, FSH_COMPOSITE_NORMAL, mean, deviation, seed);
    FshTensor *radius = fsh_build_unary(builder, FSH_OP_LOG, draw(builder, shape, dtype, seed, 0));
    radius = fsh_build_with_scalar(builder, FSH_OP_MUL, radius, fsh_real_literal(builder, -2));
    radius = fsh_build_unary(builder, FSH_OP_SQRT, radius);
    FshTensor *angle = draw(builder, shape, dtype, seed, 1);
    angle = fsh_build_with_scalar(builder, FSH_OP_MUL, angle, fsh_real_literal(builder, 2 * G_PI));
    FshTensor *normal =
        fsh_build_binary(builder, FSH_OP_MUL, radius, fsh_build_unary(builder, FSH_OP_COS, angle));
    return fsh_end_composite(builder, call, spread(builder, normal, deviation, mean, dtype));
}
