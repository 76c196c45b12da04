/* nvFuser's printed form of the operations that the cases use. */
#include "dump_printer.h"

#include "ir/notation.h"

static void print_amounts(GString *text, const FshOp *op)
{
    g_string_append(text, ", {");
    FSH_EACH (axis, op->outputs.items[0]->logical) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        const FshTransform *resize = axis->definition;
        const char *left = resize ? fsh_scalar_text(arena, resize->left) : "0";
        const char *extent = fsh_scalar_text(arena, fsh_axis_full_extent(axis));
        if (op->kind == FSH_PAD)
            g_string_append_printf(text, "%s, %s, ", left,
                                   resize ? fsh_scalar_text(arena, resize->right) : "0");
        else if (resize)
            g_string_append_printf(text, " {-(%s), %s - (%s), 1}", left, extent, left);
        else
            g_string_append_printf(text, " {0, %s, 1}", extent);
    }
    g_string_append(text, "}");
}

static const char *op_name(const FshOp *op)
{
    static const char *const names[] = {[FSH_BROADCAST] = "broadcast",
                                        [FSH_SQUEEZE] = "squeeze",
                                        [FSH_EXPAND] = "expand",
                                        [FSH_RESHAPE] = "view",
                                        [FSH_SLICE] = "slice",
                                        [FSH_PAD] = "pad",
                                        [FSH_CAT] = "cat",
                                        [FSH_REDUCTION] = "reduction",
                                        [FSH_WELFORD] = "Welford",
                                        [FSH_FULL] = "full"};
    if (op->kind != FSH_POINTWISE)
        return names[op->kind];
    if (op->op == FSH_OP_SET)
        return op->outputs.items[0]->has_root ? "Set.Permute" : "Set";
    return op->op == FSH_OP_CAST ? "(float)" : fsh_operator_info(op->op)->name;
}

static void print_op(GString *text, FshArena *arena, const FshOp *op)
{
    for (int i = 0; i < op->outputs.count; i++)
        g_string_append_printf(text, "%s%s", i ? ",\n" : "",
                               fsh_tensor_text(arena, op->outputs.items[i]));
    g_string_append_printf(text, "\n   = %s( %s", op_name(op), op->kind == FSH_FULL ? "{}, " : "");
    for (int i = 0; i < (op->kind == FSH_PAD ? 1 : op->operands.count); i++) {
        FshOperand operand = op->operands.items[i];
        g_string_append_printf(text, "%s%s", i ? "\n  , " : "",
                               operand.tensor ? fsh_tensor_text(arena, operand.tensor)
                                              : fsh_scalar_text(arena, operand.scalar));
    }
    if (op->kind == FSH_BROADCAST || op->kind == FSH_SQUEEZE) {
        const FshTensor *longer =
            op->kind == FSH_SQUEEZE ? op->operands.items[0].tensor : op->outputs.items[0];
        g_string_append(text, ", flags = {");
        for (int i = 0; i < fsh_visible_axes(arena, longer).count; i++)
            g_string_append(text, op->flags[i] ? "true, " : "false, ");
        g_string_append(text, "}");
    }
    if (op->kind == FSH_PAD || op->kind == FSH_SLICE)
        print_amounts(text, op);
    if (op->kind == FSH_CAT)
        g_string_append_printf(text, ", %d", op->dim);
    if (op->kind == FSH_REDUCTION)
        g_string_append_printf(text, ", op = %s, initial value = float(%g), allreduce = false",
                               op->op == FSH_OP_MAXIMUM   ? "max"
                               : op->op == FSH_OP_MINIMUM ? "min"
                                                          : fsh_operator_info(op->op)->name,
                               fsh_operator_identity(op->op, FSH_F64).real);
    g_string_append(text, " )\n");
}

static void print_domains(GString *text, FshArena *arena, const FshTensor *tensor)
{
    g_string_append_printf(text, "%s\n", fsh_tensor_text(arena, tensor));
    if (tensor->has_root)
        g_string_append_printf(text, " root domain : (%s)\n", fsh_axes_text(arena, tensor->root));
    g_string_append_printf(text, " logical domain : (%s)\n", fsh_axes_text(arena, tensor->logical));
    if (tensor->has_allocation)
        g_string_append_printf(text, " allocation domain : (%s)\n",
                               fsh_axes_text(arena, tensor->allocation));
    FshTransformList transforms = fsh_tensor_transforms(arena, tensor);
    FSH_EACH (transform, transforms)
        g_string_append_printf(text, "  %s\n", fsh_transform_text(arena, transform));
    g_string_append_printf(text, " loop domain : (%s)\n", fsh_axes_text(arena, tensor->loop));
}

char *fsh_test_dump(const FshFusion *fusion)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GString *text = g_string_new("Inputs:\n");
    FSH_EACH (input, fusion->inputs)
        if (input.tensor)
            g_string_append_printf(text, "  %s\n", fsh_tensor_text(arena, input.tensor));
    g_string_append(text, "Outputs:\n");
    FSH_EACH (output, fusion->outputs)
        g_string_append_printf(text, "  %s\n", fsh_tensor_text(arena, output));
    g_string_append(text, "\n%kernel {\n");
    FshOpList ops = fsh_live_ops(arena, fusion);
    FSH_EACH (op, ops)
        print_op(text, arena, op);
    g_string_append(text, "\nTransformPrinter : \n");
    FshTensorList tensors = fsh_live_tensors(arena, fusion);
    FSH_EACH (tensor, tensors)
        print_domains(text, arena, tensor);
    g_string_append(text, "} // %kernel\n");
    return g_string_free(text, false);
}
