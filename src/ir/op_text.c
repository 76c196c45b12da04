/* Writes one operation as the definition that a user would type for it. */
#include "ir/op_text.h"

#include "ir/copy_kind.h"

static const char *sizes_text(FshArena *arena, const FshTensor *tensor)
{
    FshTextList sizes = FSH_COLLECT(FshTextList, arena, axis, tensor->logical,
                                    fsh_scalar_text(arena, fsh_axis_full_extent(axis)));
    return fsh_bracketed(arena, sizes);
}

static const char *flags_text(FshArena *arena, const FshOp *op)
{
    FshTextList flags = FSH_TABULATE(FshTextList, arena, i, op->outputs.items[0]->root.count,
                                     op->flags[i] ? "true" : "false");
    return fsh_bracketed(arena, flags);
}

/* The axes that a squeeze or a reduction takes away. */
static const char *removed_text(FshArena *arena, const FshOp *op)
{
    FshAxisList root = op->outputs.items[0]->root;
    bool squeezes = op->kind == FSH_SQUEEZE;
    int rank = squeezes ? fsh_visible_axes(arena, op->operands.items[0].tensor).count : root.count;
    FshTextList dims = {0};
    for (int dim = 0; dim < rank; dim++)
        if (squeezes ? op->flags[dim] : root.items[dim]->kind == FSH_AXIS_REDUCTION)
            FSH_PUSH(arena, dims, fsh_integer_text(arena, dim));
    return fsh_bracketed(arena, dims);
}

static const char *permutation_text(FshArena *arena, const FshTensor *tensor)
{
    FshTextList dims = FSH_COLLECT(FshTextList, arena, axis, tensor->logical,
                                   fsh_integer_text(arena, fsh_axis_position(tensor->root, axis)));
    return fsh_bracketed(arena, dims);
}

static const char *widths_text(FshArena *arena, const FshTensor *tensor)
{
    FshTextList widths = {0};
    for (int dim = tensor->logical.count - 1; dim >= 0; dim--) {
        const FshTransform *resize = tensor->logical.items[dim]->definition;
        FSH_PUSH(arena, widths, resize ? fsh_scalar_text(arena, resize->left) : "0");
        FSH_PUSH(arena, widths, resize ? fsh_scalar_text(arena, resize->right) : "0");
    }
    return fsh_bracketed(arena, widths);
}

static const char *ranges_text(FshArena *arena, const FshTensor *tensor)
{
    FshTextList starts = {0};
    FshTextList stops = {0};
    FSH_EACH (axis, tensor->logical) {
        const FshScalar *size = fsh_axis_full_extent(axis);
        const FshScalar *left = axis->definition ? axis->definition->left : NULL;
        const char *start = "0";
        const char *stop = fsh_scalar_text(arena, size);
        if (left && !fsh_is_literal(left, 0)) {
            start = left->is_constant ? fsh_integer_text(arena, -fsh_size(left))
                                      : fsh_scalar_text(arena, left->operands[0]);
            stop = left->is_constant && size->is_constant
                       ? fsh_integer_text(arena, fsh_size(size) - fsh_size(left))
                       : fsh_arena_printf(arena, "%s + %s", start, stop);
        }
        FSH_PUSH(arena, starts, start);
        FSH_PUSH(arena, stops, stop);
    }
    return fsh_arena_printf(arena, "%s, %s", fsh_bracketed(arena, starts),
                            fsh_bracketed(arena, stops));
}

const char *fsh_reduction_name(FshOperator op)
{
    if (op == FSH_OP_ADD || op == FSH_OP_MUL)
        return op == FSH_OP_ADD ? "sum" : "prod";
    if (op == FSH_OP_FMAX || op == FSH_OP_FMIN)
        return op == FSH_OP_FMAX ? "nanmax" : "nanmin";
    return op == FSH_OP_MAXIMUM ? "max" : "min";
}

static const char *pointwise_text(FshArena *arena, const FshOp *op, FshTextList operands)
{
    const FshTensor *output = op->outputs.items[0];
    const char *sign = fsh_operator_sign(op->op, output->dtype);
    if (sign)
        return fsh_arena_printf(arena, "%s %s %s", operands.items[0], sign, operands.items[1]);
    if (output->has_root)
        return fsh_arena_printf(arena, "permute(%s, %s)", operands.items[0],
                                permutation_text(arena, output));
    if (op->copy_kind == FSH_COPY_SEGMENT_SET)
        return fsh_arena_printf(arena, "segment_set(%s)", operands.items[0]);
    if (op->op == FSH_OP_CAST)
        FSH_PUSH(arena, operands, fsh_dtype_name(output->dtype));
    return fsh_arena_printf(arena, "%s(%s)", fsh_operator_function(op->op),
                            fsh_join(arena, operands, ", "));
}

static const char *expression_text(FshArena *arena, const FshOp *op, FshTextList operands)
{
    const FshTensor *output = op->outputs.items[0];
    const char *all = fsh_join(arena, operands, ", ");
    const char *dtype = fsh_dtype_name(output->dtype);
    switch (op->kind) {
    case FSH_POINTWISE:
        return pointwise_text(arena, op, operands);
    case FSH_BROADCAST:
        return fsh_arena_printf(arena, "broadcast(%s, %s)", all, flags_text(arena, op));
    case FSH_SQUEEZE:
        return fsh_arena_printf(arena, "squeeze(%s, %s)", all, removed_text(arena, op));
    case FSH_EXPAND:
        return fsh_arena_printf(arena, "expand(%s, %s)", all, sizes_text(arena, output));
    case FSH_RESHAPE:
        return fsh_arena_printf(arena, "reshape(%s, %s)", all, sizes_text(arena, output));
    case FSH_SLICE:
        return fsh_arena_printf(arena, "slice(%s, %s)", all, ranges_text(arena, output));
    case FSH_PAD:
        return fsh_arena_printf(arena, "pad(%s, %s, value=%s)", op->operands.items[0].tensor->name,
                                widths_text(arena, output), FSH_LAST(operands));
    case FSH_CAT:
        return fsh_arena_printf(arena, "cat([%s], %d)", all, op->dim);
    case FSH_REDUCTION:
        return fsh_arena_printf(arena, "%s(%s, %s)", fsh_reduction_name(op->op), all,
                                removed_text(arena, op));
    case FSH_WELFORD:
        return fsh_arena_printf(arena, "welford(%s, %s)", all, removed_text(arena, op));
    case FSH_ONLINE:
        return fsh_arena_printf(arena, "online(%s, %s)", all, removed_text(arena, op));
    case FSH_FOLD:
        return fsh_arena_printf(arena, "fold(%s, [%s])", op->stands_for[0]->name, all);
    case FSH_SCAN:
        return fsh_arena_printf(arena, "cum%s(%s, %d%s%s)", fsh_reduction_name(op->op),
                                operands.items[0], op->dim, operands.count > 1 ? ", " : "",
                                operands.count > 1 ? operands.items[1] : "");
    case FSH_FULL:
        return fsh_arena_printf(arena, "full(%s, %s, %s)", sizes_text(arena, output), all, dtype);
    case FSH_IOTA:
        return fsh_arena_printf(arena, "iota(%s, %s, %s)",
                                fsh_scalar_text(arena, output->root.items[0]->extent), all, dtype);
    case FSH_GATHER:
        return fsh_arena_printf(arena, "take_along_axis(%s, %d)", all, op->dim);
    case FSH_INDEX_SELECT:
        return fsh_arena_printf(arena, "index_select(%s, %d)", all, op->dim);
    case FSH_UNIFORM:
        return fsh_arena_printf(arena, "uniform(%s, 0, 1, %s, seed=%s)", sizes_text(arena, output),
                                dtype, all);
    }
    g_assert_not_reached();
}

/* What `copy_kind` has chosen, and the definition does not say. */
static const char *copy_text(FshArena *arena, const FshOp *op)
{
    bool is_said = op->copy_kind == FSH_COPY_PLAIN ||
                   (op->copy_kind == FSH_COPY_SEGMENT_SET && !op->outputs.items[0]->has_root);
    const char *kind =
        is_said ? "" : fsh_arena_printf(arena, " by %s", fsh_copy_kind_names[op->copy_kind]);
    return op->cache_op == FSH_CACHE_DEFAULT
               ? kind
               : fsh_arena_printf(arena, "%s, cache %s", kind, fsh_cache_op_names[op->cache_op]);
}

const char *fsh_op_text(FshArena *arena, const FshOp *op)
{
    FshTextList outputs = fsh_tensor_names(arena, op->outputs);
    FshTextList operands = {FSH_NEW_ARRAY(arena, const char *, op->operands.count), 0,
                            op->operands.count};
    FSH_EACH (operand, op->operands) {
        const char *text =
            operand.tensor ? operand.tensor->name : fsh_scalar_text(arena, operand.scalar);
        bool needs_brackets = operand.scalar && !operand.scalar->is_constant &&
                              operand.scalar->kind == FSH_SCALAR_OPERATION &&
                              fsh_operator_sign(operand.scalar->op, operand.scalar->value.dtype);
        FSH_PUSH(arena, operands, needs_brackets ? fsh_arena_printf(arena, "(%s)", text) : text);
    }
    return fsh_arena_printf(arena, "%s = %s%s", fsh_join(arena, outputs, ", "),
                            expression_text(arena, op, operands), copy_text(arena, op));
}
