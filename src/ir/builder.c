/* Checks arguments, makes axes and finishes tensors for the operations of ops.h. */
#include "ir/builder.h"

#include "base/limits.h"

void fsh_builder_fail(FshBuilder *builder, FshErrorCode code, const char *format, ...)
{
    if (builder->error)
        return;
    FSH_FORMATTED(message, format);
    fsh_set_error(&builder->error, (FshPosition){0, 0}, code, "%s", message);
}

const char *fsh_describe_tensor(FshBuilder *builder, const FshTensor *tensor)
{
    const char *shape = fsh_tensor_shape_text(builder->scratch, tensor);
    return tensor->name ? fsh_arena_printf(builder->scratch, "%s (%s)", tensor->name, shape)
                        : shape;
}

const char *fsh_describe_size(FshBuilder *builder, const FshScalar *size)
{
    return fsh_bound_text(builder->scratch, size);
}

int fsh_tensor_rank(const FshTensor *tensor)
{
    return FSH_SUM(int, axis, tensor->logical, axis->kind != FSH_AXIS_REDUCTION);
}

FshScalarList fsh_tensor_sizes(FshBuilder *builder, const FshTensor *tensor)
{
    FshScalarList sizes = {0};
    FSH_EACH (axis, tensor->logical)
        if (axis->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(builder->scratch, sizes, fsh_axis_full_extent(axis));
    return sizes;
}

int fsh_resolve_dim(FshBuilder *builder, const FshTensor *tensor, int dim, int rank)
{
    if (dim >= -rank && dim < rank)
        return dim < 0 ? dim + rank : dim;
    const char *subject = fsh_describe_tensor(builder, tensor);
    if (rank == 0)
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION, "%s has no axes, so no axis %d", subject,
                         dim);
    else
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "axis %d is out of range for %s; use %d to %d", dim, subject, -rank,
                         rank - 1);
    return -1;
}

bool *fsh_mark_dims(FshBuilder *builder, const FshTensor *tensor, FshIntList dims, int rank)
{
    bool *flags = FSH_NEW_ARRAY(builder->scratch, bool, rank);
    FSH_EACH (given, dims) {
        int dim = fsh_resolve_dim(builder, tensor, given, rank);
        if (dim < 0)
            return NULL;
        if (flags[dim])
            return fsh_refuse(builder, "axis %d is named twice", dim);
        flags[dim] = true;
    }
    return flags;
}

bool fsh_require_size(FshBuilder *builder, const FshScalar *size)
{
    FshFusion *fusion = builder->fusion;
    if (fsh_require(fusion, fsh_integer(fusion->scalars, 0), FSH_AT_MOST, size,
                    "a size cannot be negative"))
        return true;
    if (size->overflows)
        fsh_builder_fail(builder, FSH_ERROR_LIMIT, "the size %s overflows 64 bits",
                         fsh_scalar_text(builder->scratch, size));
    else
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION, "a size cannot be negative, but one is %s",
                         fsh_describe_size(builder, size));
    return false;
}

const FshScalar *fsh_size_product(FshBuilder *builder, FshScalarList sizes, const bool *chosen)
{
    FshScalarPool *scalars = builder->fusion->scalars;
    const FshScalar *product = fsh_integer(scalars, 1);
    for (int i = 0; i < sizes.count; i++)
        if (!chosen || chosen[i])
            product = fsh_scalar_binary(scalars, FSH_OP_MUL, product, sizes.items[i]);
    return product;
}

FshAxis *fsh_push_axis(FshBuilder *builder, FshTensor *tensor, FshAxisKind kind,
                       const FshScalar *extent)
{
    FshAxis *axis = fsh_axis_new(&builder->fusion->factory, tensor, kind, extent);
    FSH_PUSH(builder->fusion->arena, tensor->logical, axis);
    return axis;
}

FshAxis *fsh_push_broadcast(FshBuilder *builder, FshTensor *tensor)
{
    return fsh_push_axis(builder, tensor, FSH_AXIS_BROADCAST,
                         fsh_integer(builder->fusion->scalars, 1));
}

/* Not a clone: a new tensor starts unscheduled, whatever has been done to its operands. */
FshAxis *fsh_push_like(FshBuilder *builder, FshTensor *tensor, const FshAxis *model)
{
    FshAxis *axis = fsh_push_axis(builder, tensor, model->kind, model->extent);
    axis->expanded = model->expanded;
    return axis;
}

bool fsh_push_shape(FshBuilder *builder, FshTensor *tensor, FshScalarList shape)
{
    FSH_EACH (size, shape) {
        if (!fsh_require_size(builder, size))
            return false;
        fsh_push_axis(builder, tensor,
                      fsh_is_literal(size, 1) ? FSH_AXIS_BROADCAST : FSH_AXIS_ITERATION, size);
    }
    return true;
}

bool fsh_join_axis(FshBuilder *builder, FshAxis *joined, const FshAxis *axis)
{
    if (axis->kind == FSH_AXIS_BROADCAST && !axis->expanded)
        return true;
    const FshScalar *size = fsh_axis_full_extent(axis);
    bool has_size = joined->kind != FSH_AXIS_BROADCAST || joined->expanded;
    if (has_size && !fsh_require(builder->fusion, fsh_axis_full_extent(joined), FSH_EQUALS, size,
                                 "the operands must have one shape"))
        return false;

    bool is_better = !has_size || (size->is_constant && !fsh_axis_full_extent(joined)->is_constant);
    if (axis->kind == FSH_AXIS_BROADCAST) {
        if (joined->kind == FSH_AXIS_BROADCAST && is_better)
            joined->expanded = size;
    } else if (joined->kind == FSH_AXIS_BROADCAST || is_better) {
        joined->kind = FSH_AXIS_ITERATION;
        joined->extent = size;
        joined->expanded = NULL;
    }
    return true;
}

FshTensor *fsh_finish_tensor(FshBuilder *builder, FshTensor *tensor)
{
    FshArena *arena = builder->fusion->arena;
    tensor->loop = FSH_COPY_LIST(arena, tensor->logical);
    if (!tensor->has_root)
        tensor->root = FSH_COPY_LIST(arena, tensor->logical);
    if (!tensor->has_allocation)
        tensor->allocation = FSH_COPY_LIST(arena, tensor->logical);

    if (builder->error || !fsh_check_tensor_count(tensor->id + 1, &builder->error))
        return NULL;
    if (tensor->logical.count > FSH_MAX_RANK)
        fsh_builder_fail(builder, FSH_ERROR_LIMIT,
                         "a tensor can have at most %d axes, and this one would have %d",
                         FSH_MAX_RANK, tensor->logical.count);
    else if (!fsh_tensor_fits(tensor))
        fsh_builder_fail(builder, FSH_ERROR_LIMIT, "the size in bytes of %s overflows 64 bits",
                         fsh_describe_tensor(builder, tensor));
    return builder->error ? NULL : tensor;
}

bool fsh_check_readable(FshBuilder *builder, const FshTensor *tensor)
{
    if (tensor->compute_at > 0)
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "%s is already inlined into the loops of its consumers (%s), so it cannot "
                         "take another; make this statement before inlining",
                         tensor->name, fsh_origin_text(builder->scratch, tensor->inlined_by));
    else if (tensor->segment < builder->fusion->segment_count - 1 && tensor->memory != FSH_GLOBAL)
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "%s exists only inside an earlier kernel; make this statement before "
                         "`segment`",
                         tensor->name);
    return !builder->error;
}

FshTensor *fsh_finish_op(FshBuilder *builder, const FshOp *op)
{
    FSH_EACH (operand, op->operands)
        if (operand.tensor && !fsh_check_readable(builder, operand.tensor))
            return NULL;
    if (!FSH_ALL(output, op->outputs, fsh_finish_tensor(builder, output)))
        return NULL;
    return fsh_op_add(builder->fusion, op)->outputs.items[0];
}

FshTensor *fsh_emit_op(FshBuilder *builder, FshOp model, FshOperand *operands, int count,
                       FshTensor *output)
{
    model.operands.items = operands;
    model.operands.count = count;
    model.outputs = (FshTensorList){&output, 1, 1};
    return fsh_finish_op(builder, &model);
}

FshTensor *fsh_emit_unary_op(FshBuilder *builder, FshOp model, FshTensor *input, FshTensor *output)
{
    return fsh_emit_op(builder, model, &(FshOperand){.tensor = input}, 1, output);
}

const FshScalar *fsh_real_literal(FshBuilder *builder, double value)
{
    return fsh_literal(builder->fusion->scalars, FSH_REAL(value));
}
