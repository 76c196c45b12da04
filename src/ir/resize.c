/* Slices, pads and concatenations: the operations whose logical axes resize their root axes. */
#include "ir/pointwise.h"

typedef struct {
    const FshScalar *left;
    const FshScalar *right;
} Widths;

static bool is_nothing(const FshScalar *width)
{
    return !width || (width->is_constant && !width->overflows && fsh_size(width) == 0);
}

static FshAxis *resize_axis(FshBuilder *builder, FshAxis *root, Widths widths)
{
    FshFusion *fusion = builder->fusion;
    const FshScalar *size =
        fsh_scalar_binary(fusion->scalars, FSH_OP_ADD, fsh_axis_full_extent(root), widths.left);
    size = fsh_scalar_binary(fusion->scalars, FSH_OP_ADD, size, widths.right);
    if (!fsh_require_size(builder, size))
        return NULL;

    FshAxis *axis = fsh_axis_resize(&fusion->factory, root, widths.left, widths.right)->outputs[0];
    if (axis->kind == FSH_AXIS_BROADCAST)
        fsh_require(fusion, size, FSH_EQUALS, axis->extent,
                    "an axis resized to 1 became a broadcast");
    root->is_rfactor = axis->is_rfactor = true;
    return axis;
}

/* `widths` has an entry for each axis, empty where nothing changes. A slice has no `fill`. */
static FshTensor *resize(FshBuilder *builder, FshTensor *tensor, const Widths *widths,
                         const FshScalar *fill)
{
    FshFusion *fusion = builder->fusion;
    FshAxisList axes = fsh_visible_axes(builder->scratch, tensor);
    FshTensor *output = fsh_tensor_new(fusion, tensor->dtype);
    for (int dim = 0; dim < axes.count; dim++) {
        FshAxis *root = fsh_push_like(builder, output, axes.items[dim]);
        FSH_PUSH(fusion->arena, output->root, root);
        if (is_nothing(widths[dim].left) && is_nothing(widths[dim].right))
            continue;
        output->has_root = true;
        FSH_LAST(output->logical) = resize_axis(builder, root, widths[dim]);
        if (builder->error)
            return NULL;
    }

    if (!output->has_root)
        return fsh_emit_unary_op(builder, (FshOp){.kind = FSH_POINTWISE, .op = FSH_OP_SET}, tensor,
                                 output);
    if (!fill)
        return fsh_emit_unary_op(builder, (FshOp){.kind = FSH_SLICE}, tensor, output);
    FshOperand operands[] = {{.tensor = tensor},
                             {.scalar = fsh_scalar_cast(fusion->scalars, fill, tensor->dtype)}};
    return fsh_emit_op(builder, (FshOp){.kind = FSH_PAD}, operands, 2, output);
}

/* The larger or smaller of two bounds as they are now, which later bindings must not overturn. */
static const FshScalar *choose(FshFusion *fusion, const FshScalar *bound, const FshScalar *limit,
                               bool is_upper_limit)
{
    const FshScalar *low = is_upper_limit ? bound : limit;
    const FshScalar *high = is_upper_limit ? limit : bound;
    if (fsh_require(fusion, low, FSH_AT_MOST, high, "the slice must lie within its axis"))
        return bound;
    fsh_require(fusion, high, FSH_AT_MOST, low, "the slice was cut short to fit its axis");
    return limit;
}

/* A bound counted from the front, between `least` and `size`. */
static const FshScalar *resolve_bound(FshFusion *fusion, const FshScalar *bound,
                                      const FshScalar *least, const FshScalar *size)
{
    if (fsh_require(fusion, bound, FSH_AT_MOST, fsh_integer(fusion->scalars, -1),
                    "the slice's bound counts from the end"))
        bound = fsh_scalar_binary(fusion->scalars, FSH_OP_ADD, size, bound);
    else
        fsh_require(fusion, fsh_integer(fusion->scalars, 0), FSH_AT_MOST, bound,
                    "the slice's bound counts from the front");
    return choose(fusion, choose(fusion, bound, size, true), least, false);
}

FshTensor *fsh_build_slice(FshBuilder *builder, FshTensor *tensor, FshScalarList starts,
                           FshScalarList stops)
{
    if (!tensor)
        return NULL;
    FshFusion *fusion = builder->fusion;
    FshScalarList sizes = fsh_tensor_sizes(builder, tensor);
    if (starts.count != sizes.count || stops.count != sizes.count)
        return fsh_refuse(
            builder,
            "a slice needs a start and a stop for each axis of %s, so %d of each, but "
            "has %d and %d",
            fsh_describe_tensor(builder, tensor), sizes.count, starts.count, stops.count);

    const FshScalar *zero = fsh_integer(fusion->scalars, 0);
    Widths *widths = FSH_NEW_ARRAY(builder->scratch, Widths, sizes.count);
    for (int dim = 0; dim < sizes.count; dim++) {
        const FshScalar *size = sizes.items[dim];
        const FshScalar *start = resolve_bound(fusion, starts.items[dim], zero, size);
        const FshScalar *stop = resolve_bound(fusion, stops.items[dim], start, size);
        widths[dim].left = fsh_scalar_apply(fusion->scalars, FSH_OP_NEG, &start, FSH_I64);
        widths[dim].right =
            stop == size ? zero : fsh_scalar_binary(fusion->scalars, FSH_OP_SUB, stop, size);
    }
    return resize(builder, tensor, widths, NULL);
}

FshTensor *fsh_build_pad(FshBuilder *builder, FshTensor *tensor, FshScalarList widths,
                         const FshScalar *value)
{
    if (!tensor)
        return NULL;
    int rank = fsh_tensor_rank(tensor);
    if (widths.count % 2 != 0 || widths.count > 2 * rank)
        return fsh_refuse(builder,
                          "the widths come in pairs of left and right, last axis first, and %s "
                          "takes up to %d of them, but there are %d",
                          fsh_describe_tensor(builder, tensor), 2 * rank, widths.count);
    Widths *by_dim = FSH_NEW_ARRAY(builder->scratch, Widths, rank);
    for (int i = 0; i < widths.count; i += 2)
        by_dim[rank - 1 - i / 2] = (Widths){widths.items[i], widths.items[i + 1]};
    return resize(builder, tensor, by_dim, value);
}

/* The length of the result along `dim`, if the parts agree on every other axis. */
static const FshScalar *total_length(FshBuilder *builder, FshTensorList parts, int dim)
{
    FshFusion *fusion = builder->fusion;
    FshScalarList first = fsh_tensor_sizes(builder, parts.items[0]);
    const FshScalar *total = fsh_integer(fusion->scalars, 0);
    FSH_EACH (part, parts) {
        FshScalarList sizes = fsh_tensor_sizes(builder, part);
        bool agrees = sizes.count == first.count;
        for (int i = 0; agrees && i < sizes.count; i++)
            agrees = i == dim || fsh_require(fusion, first.items[i], FSH_EQUALS, sizes.items[i],
                                             "the parts must agree on the other axes");
        if (!agrees || dim >= sizes.count)
            return fsh_refuse(builder, "%s and %s may differ only along axis %d",
                              fsh_describe_tensor(builder, parts.items[0]),
                              fsh_describe_tensor(builder, part), dim);
        total = fsh_scalar_binary(fusion->scalars, FSH_OP_ADD, total, sizes.items[dim]);
    }
    return fsh_require_size(builder, total) ? total : NULL;
}

/* Pads each of the op's operands to `total`, and notes where it starts. */
static bool pad_parts(FshBuilder *builder, FshOp *op, const FshScalar *total, int rank)
{
    FshScalarPool *scalars = builder->fusion->scalars;
    const FshScalar *zero = fsh_integer(scalars, 0);
    Widths *widths = FSH_NEW_ARRAY(builder->scratch, Widths, rank);
    Widths *along = &widths[op->dim];
    *along = (Widths){zero, total};
    for (int i = 0; i < op->operands.count; i++) {
        FshTensor **part = &op->operands.items[i].tensor;
        const FshScalar *length = fsh_tensor_sizes(builder, *part).items[op->dim];
        along->right = i + 1 < op->operands.count
                           ? fsh_scalar_binary(scalars, FSH_OP_SUB, along->right, length)
                           : zero;
        FSH_PUSH(builder->scratch, op->starts, along->left);
        *part = resize(builder, *part, widths, zero);
        if (!*part)
            return false;
        along->left = fsh_scalar_unfolded(scalars, FSH_OP_ADD, along->left, length);
    }
    return true;
}

FshTensor *fsh_build_cat(FshBuilder *builder, FshTensorList parts, int dim)
{
    if (builder->error || parts.count < 1)
        return fsh_refuse(builder, "cat needs at least one tensor");
    /* Each of several parts is padded into a tensor of its own. */
    if (parts.count > 1 &&
        !fsh_check_tensor_count(builder->fusion->tensors.count + parts.count + 1, &builder->error))
        return NULL;
    int rank = fsh_tensor_rank(parts.items[0]);
    FshOp op = {.kind = FSH_CAT, .dim = fsh_resolve_dim(builder, parts.items[0], dim, rank)};
    const FshScalar *total = op.dim < 0 ? NULL : total_length(builder, parts, op.dim);
    if (!total)
        return NULL;
    if (parts.count == 1)
        return fsh_build_unary(builder, FSH_OP_SET, parts.items[0]);

    for (int i = 0; i < parts.count; i++)
        FSH_PUSH(builder->scratch, op.operands, fsh_tensor_operand(parts.items[i]));
    FshDType dtype = fsh_common_dtype(op.operands.items, parts.count);
    for (int i = 0; i < parts.count; i++)
        op.operands.items[i].tensor = fsh_build_as(builder, parts.items[i], dtype);
    if (builder->error || !pad_parts(builder, &op, total, rank))
        return NULL;

    FshTensor *output = fsh_tensor_new(builder->fusion, dtype);
    for (int i = 0; i < rank; i++) {
        FshAxis *joined = fsh_push_broadcast(builder, output);
        FSH_EACH (operand, op.operands)
            fsh_join_axis(builder, joined, operand.tensor->logical.items[i]);
    }
    return fsh_emit_op(builder, op, op.operands.items, parts.count, output);
}
