/* Combining within one thread. */
#include "lower/combine.h"

FshDType fsh_accumulator_dtype(const FshLowering *lowering, const FshTensor *result)
{
    FshDType dtype = result->dtype;
    if (result->definition->kind == FSH_WELFORD && dtype == FSH_I64)
        return lowering->program->index_dtype;
    if (fsh_dtype_is_narrow(dtype))
        return FSH_F32;
    return dtype == FSH_BOOL ? FSH_I32 : dtype;
}

FshPartial fsh_identity(FshLowering *lowering, const FshOp *op)
{
    FshKernelBuilder *builder = lowering->builder;
    FshPartial identity = {0};
    for (int i = 0; i < op->outputs.count; i++) {
        FshDType dtype = op->outputs.items[i]->dtype;
        const FshExpr *value = op->kind == FSH_WELFORD
                                   ? fsh_number(builder, 0, dtype)
                                   : fsh_constant(builder, fsh_operator_identity(op->op, dtype));
        identity.parts[i] =
            fsh_cast(builder, value, fsh_accumulator_dtype(lowering, op->outputs.items[i]));
    }
    return identity;
}

void fsh_append_assign_parts(FshLowering *lowering, FshBlock *block, FshPartial total,
                             FshPartial value)
{
    for (int i = 0; i < 3 && total.parts[i]; i++)
        fsh_append_assign(lowering->builder, block, total.parts[i], value.parts[i]);
}

FshPartial fsh_let_parts(FshLowering *lowering, FshBlock *block, const FshOp *op, FshPartial value)
{
    for (int i = 0; i < op->outputs.count; i++) {
        const char *name = fsh_arena_printf(lowering->arena, "%s_part", op->outputs.items[i]->name);
        FshDType dtype = fsh_accumulator_dtype(lowering, op->outputs.items[i]);
        value.parts[i] = fsh_let_mutable(lowering->builder, block, name,
                                         fsh_cast(lowering->builder, value.parts[i], dtype));
    }
    for (int i = op->outputs.count; i < 3; i++)
        value.parts[i] = NULL;
    return value;
}

/* Chan's update. An empty `more` gets no weight, so two empty parts give no NaN. */
static void combine_welford(FshKernelBuilder *builder, FshBlock *block, FshPartial total,
                            FshPartial more)
{
    const FshExpr *average = total.parts[0];
    const FshExpr *count = total.parts[2];
    FshDType real = average->dtype;
    const FshExpr *counted =
        fsh_index_operation(builder, FSH_OP_ADD, count, more.parts[2], -INT64_MAX, INT64_MAX);
    const FshExpr *both = counted;
    if (more.parts[2]->kind != FSH_EXPR_CONSTANT)
        both = fsh_binary(builder, FSH_OP_MAXIMUM, both, fsh_number(builder, 1, both->dtype));

    const FshExpr *delta =
        fsh_let(builder, block, "delta", fsh_binary(builder, FSH_OP_SUB, more.parts[0], average));
    /* The share depends on the counts alone, so it folds to a constant in an unrolled loop. */
    const FshExpr *share = fsh_binary(builder, FSH_OP_DIV, fsh_cast(builder, more.parts[2], real),
                                      fsh_cast(builder, both, real));
    const FshExpr *step =
        fsh_let(builder, block, "step", fsh_binary(builder, FSH_OP_MUL, delta, share));

    const FshExpr *spread =
        fsh_binary(builder, FSH_OP_MUL,
                   fsh_binary(builder, FSH_OP_MUL, step, fsh_cast(builder, count, real)), delta);
    if (more.parts[1]->kind != FSH_EXPR_CONSTANT)
        spread = fsh_binary(builder, FSH_OP_ADD, more.parts[1], spread);
    fsh_append_assign(builder, block, average, fsh_binary(builder, FSH_OP_ADD, average, step));
    fsh_append_assign(builder, block, total.parts[1],
                      fsh_binary(builder, FSH_OP_ADD, total.parts[1], spread));
    fsh_append_assign(builder, block, count, counted);
}

void fsh_append_combine(FshLowering *lowering, FshBlock *block, const FshOp *op, FshPartial total,
                        FshPartial more)
{
    FshKernelBuilder *builder = lowering->builder;
    for (int i = 0; i < op->outputs.count; i++)
        more.parts[i] = fsh_cast(builder, more.parts[i], total.parts[i]->dtype);
    if (op->kind == FSH_WELFORD)
        combine_welford(builder, block, total, more);
    else
        fsh_append_assign(builder, block, total.parts[0],
                          fsh_binary(builder, op->op, total.parts[0], more.parts[0]));
}
