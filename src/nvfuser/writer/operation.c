#include "nvfuser/writer/operation.h"

#include "base/limits.h"
#include "ir/op_text.h"
#include "nvfuser/writer/code.h"
#include "nvfuser/writer/elementwise.h"
#include "nvfuser/writer/schedule.h"

static const char *operand_text(FshWriter *writer, const FshOp *op, int index)
{
    FshOperand operand = op->operands.items[index];
    /* A bare number is a double or a 64-bit integer, even True, where no tensor gives the dtype. */
    bool is_typed = op->kind != FSH_POINTWISE || op->op == FSH_OP_WHERE || op->op == FSH_OP_CLAMP ||
                    op->op == FSH_OP_FMAX || op->op == FSH_OP_FMIN ||
                    (operand.scalar && operand.scalar->value.dtype == FSH_BOOL);
    return operand.tensor ? fsh_write_tensor(writer, operand.tensor)
                          : fsh_write_scalar(writer, operand.scalar, is_typed);
}

static const char *shape_text(FshWriter *writer, const FshOp *op)
{
    const FshTensor *output = op->outputs.items[0];
    const FshTensor *input = op->operands.items[0].tensor;
    FshAxisList before = input ? fsh_visible_axes(writer->arena, input) : (FshAxisList){0};
    FshTextList sizes = {0};
    for (int i = 0; i < output->logical.count; i++) {
        const FshScalar *size = fsh_axis_full_extent(output->logical.items[i]);
        bool stays = op->kind == FSH_EXPAND && i < before.count &&
                     size == fsh_axis_full_extent(before.items[i]);
        FSH_PUSH(writer->arena, sizes,
                 stays ? fsh_by_format(writer, "-1", "IrBuilder::create<Val>(-1L)")
                       : fsh_write_scalar(writer, size, false));
    }
    return fsh_write_text(writer, "%s", "std::vector<Val*>%s", fsh_write_list(writer, sizes));
}

static const char *sizes_text(FshWriter *writer, const FshTensor *tensor)
{
    int64_t sizes[FSH_MAX_RANK];
    return fsh_write_integers(writer, sizes,
                              fsh_tensor_shape(writer->final->tensors.items[tensor->id], sizes));
}

/* With both shapes given, its splits and merges are there at once, for a schedule to build on. */
static const char *reshape(FshWriter *writer, const FshOp *op)
{
    const FshTensor *input = op->operands.items[0].tensor;
    const char *name = fsh_write_tensor(writer, input);
    if (writer->is_scheduled && writer->format == FSH_PASTE_CPP)
        return fsh_arena_printf(
            writer->arena, "reshape(%s, std::vector<int64_t>%s, std::vector<int64_t>%s)", name,
            sizes_text(writer, input), sizes_text(writer, op->outputs.items[0]));
    return fsh_write_text(writer, "fd.ops.reshape(%s, %s)", "reshape(%s, %s)", name,
                          shape_text(writer, op));
}

static const char *pointwise(FshWriter *writer, const FshOp *op)
{
    const FshTensor *output = op->outputs.items[0];
    FshTextList items = {0};
    if (op->copy_kind == FSH_COPY_SEGMENT_SET && !output->has_root)
        return fsh_write_text(writer, "fd.ops.segment_set(%s)", "segment_set(%s)",
                              operand_text(writer, op, 0));
    if (!output->has_root) {
        for (int i = 0; i < op->operands.count; i++)
            FSH_PUSH(writer->arena, items, operand_text(writer, op, i));
        return fsh_write_elementwise(writer, op->op, output->dtype, op->operands.items,
                                     items.items);
    }
    FSH_EACH (axis, output->logical)
        FSH_PUSH(writer->arena, items,
                 fsh_write_integer(writer, fsh_axis_position(output->root, axis)));
    return fsh_write_text(writer, "fd.ops.permute(%s, dims=%s)",
                          "permute(%s, std::vector<int64_t>%s)", operand_text(writer, op, 0),
                          fsh_write_list(writer, items));
}

static const char *broadcast(FshWriter *writer, const FshOp *op)
{
    FshTextList flags =
        FSH_TABULATE(FshTextList, writer->arena, i, op->outputs.items[0]->logical.count,
                     fsh_write_flag(writer, op->flags[i]));
    return fsh_write_text(writer, "fd.ops.broadcast(%s, is_broadcast_dim=%s)", "broadcast(%s, %s)",
                          operand_text(writer, op, 0), fsh_write_list(writer, flags));
}

static const char *squeeze(FshWriter *writer, const FshOp *op)
{
    FshAxisList axes = fsh_visible_axes(writer->arena, op->operands.items[0].tensor);
    FshTextList dims = {0};
    bool is_expanded = false;
    for (int i = 0; i < axes.count; i++)
        if (op->flags[i]) {
            FSH_PUSH(writer->arena, dims, fsh_write_integer(writer, i));
            is_expanded |= axes.items[i]->expanded != NULL;
        }
    return fsh_write_text(
        writer, "fd.ops.squeeze(%s, dims=%s%s)", "squeeze(%s, std::vector<int64_t>%s%s)",
        operand_text(writer, op, 0), fsh_write_list(writer, dims),
        is_expanded ? fsh_by_format(writer, ", squeeze_expanded=True", ", true") : "");
}

/* Python has no reduction in which a NaN loses, so there the NaNs are replaced first. */
static const char *without_nans(FshWriter *writer, const FshOp *op, const char *operand)
{
    if (writer->is_scheduled)
        writer->obstacle =
            fsh_arena_printf(writer->arena, "a schedule for `%s`", fsh_reduction_name(op->op));
    return fsh_arena_printf(writer->arena, "fd.ops.where(fd.ops.isnan(%1$s), %2$s, %1$s)", operand,
                            fsh_write_number(writer, fsh_operator_identity(op->op, FSH_F64)));
}

static const char *reduction(FshWriter *writer, const FshOp *op)
{
    const FshTensor *output = op->outputs.items[0];
    FshAxisList before = fsh_visible_axes(writer->arena, op->operands.items[0].tensor);
    FshTextList places = {0};
    bool is_raw = false; /* the usual call would make other operations for such an axis */
    for (int i = 0; i < output->logical.count; i++)
        if (output->logical.items[i]->kind == FSH_AXIS_REDUCTION) {
            FSH_PUSH(writer->arena, places, fsh_write_integer(writer, i));
            is_raw |= before.items[i]->kind == FSH_AXIS_BROADCAST ||
                      fsh_is_literal(before.items[i]->extent, 0);
        }
    const char *operand = operand_text(writer, op, 0);
    const char *dims = fsh_write_list(writer, places);
    if (op->kind == FSH_WELFORD)
        return fsh_write_text(writer, "fd.ops.welford(%s, dims=%s)",
                              is_raw ? "WelfordRaw(%s, %s)" : "Welford(%s, %s)", operand, dims);

    bool lets_nan_lose = op->op == FSH_OP_FMAX || op->op == FSH_OP_FMIN;
    if (writer->format == FSH_PASTE_CPP && (is_raw || lets_nan_lose)) {
        FshScalar identity = {.value = fsh_operator_identity(op->op, output->dtype),
                              .is_constant = true};
        return fsh_arena_printf(writer->arena, "reductionOp%s(BinaryOpType::%s, %s, %s, %s)",
                                is_raw ? "Raw" : "", fsh_spell_reduction(op->op), dims,
                                fsh_write_scalar(writer, &identity, true), operand);
    }
    if (is_raw && writer->is_scheduled)
        writer->obstacle = "a schedule for a raw reduction";
    FshOperator kind = !lets_nan_lose          ? op->op
                       : op->op == FSH_OP_FMAX ? FSH_OP_MAXIMUM
                                               : FSH_OP_MINIMUM;
    bool would_widen = output->dtype == FSH_I32 && (kind == FSH_OP_ADD || kind == FSH_OP_MUL);
    return fsh_write_text(
        writer, "fd.ops.%s(%s, dims=%s%s)", "%s(%s, %s%s)", fsh_reduction_name(kind),
        lets_nan_lose ? without_nans(writer, op, operand) : operand, dims,
        would_widen ? fsh_by_format(writer, ", dtype=DataType.Int32", ", false, DataType::Int32")
                    : "");
}

static const char *amount_text(FshWriter *writer, const FshScalar *amount)
{
    return amount ? fsh_write_scalar(writer, amount, false)
                  : fsh_by_format(writer, "0", "fusion->zeroVal()");
}

static const char *slice(FshWriter *writer, const FshOp *op)
{
    FshTextList starts = {0};
    FshTextList stops = {0};
    FshTextList ranges = {0};
    FSH_EACH (axis, op->outputs.items[0]->logical) {
        const FshTransform *resize = axis->definition;
        FshScalar start = {.value = {FSH_I64, {resize ? -fsh_size(resize->left) : 0}},
                           .is_constant = true};
        FshScalar stop = {.value = {FSH_I64, {fsh_size(&start) + fsh_size(axis->extent)}},
                          .is_constant = true};
        if (resize && !(resize->left->is_constant && axis->extent->is_constant))
            fsh_draft_note(writer->draft, "slices are written with their present bounds");
        FSH_PUSH(writer->arena, starts, amount_text(writer, &start));
        FSH_PUSH(writer->arena, stops,
                 amount_text(writer, resize ? &stop : fsh_axis_full_extent(axis)));
        FSH_PUSH(writer->arena, ranges,
                 fsh_arena_printf(writer->arena, "{%s, %s}", FSH_LAST(starts), FSH_LAST(stops)));
    }
    return fsh_write_text(writer, "fd.ops.slice(%s, start_indices=%s, end_indices=%s)",
                          "slice(%s, std::vector<Slice>%s)", operand_text(writer, op, 0),
                          fsh_write_list(writer, writer->format == FSH_PASTE_CPP ? ranges : starts),
                          fsh_write_list(writer, stops));
}

static const char *pad(FshWriter *writer, const FshOp *op)
{
    FshAxisList axes = op->outputs.items[0]->logical;
    FshTextList widths = {0};
    for (int i = axes.count - 1; i >= 0; i--) {
        const FshTransform *resize = axes.items[i]->definition;
        FSH_PUSH(writer->arena, widths, amount_text(writer, resize ? resize->left : NULL));
        FSH_PUSH(writer->arena, widths, amount_text(writer, resize ? resize->right : NULL));
    }
    return fsh_write_text(writer, "fd.ops.pad(%s, %s, %s)", "pad(%s, %s, %s)",
                          operand_text(writer, op, 0), fsh_write_list(writer, widths),
                          operand_text(writer, op, 1));
}

static const char *cat(FshWriter *writer, const FshOp *op)
{
    FshTextList parts = FSH_COLLECT(FshTextList, writer->arena, padded, op->operands,
                                    operand_text(writer, padded.tensor->definition, 0));
    return fsh_write_text(writer, "fd.ops.cat(%s, dim=%d)", "cat(%s, %d)",
                          fsh_write_list(writer, parts), op->dim);
}

static const char *scan(FshWriter *writer, const FshOp *op, const char *operand)
{
    const char *initial = op->operands.count > 1
                              ? fsh_arena_printf(writer->arena, ", %s", operand_text(writer, op, 1))
                              : "";
    if (writer->format == FSH_PASTE_PYTHON)
        return fsh_arena_printf(writer->arena, "fd.ops.cum%s(%s, %d%s)", fsh_reduction_name(op->op),
                                operand, op->dim, initial);
    return fsh_arena_printf(writer->arena, "scan(%s, %d, BinaryOpType::%s%s)", operand, op->dim,
                            fsh_spell_reduction(op->op), initial);
}

static const char *expression(FshWriter *writer, const FshOp *op)
{
    const FshTensor *output = op->outputs.items[0];
    const char *first = op->kind == FSH_POINTWISE ? NULL : operand_text(writer, op, 0);
    const char *dtype = fsh_write_dtype(writer, output->dtype);
    switch (op->kind) {
    case FSH_POINTWISE:
        return pointwise(writer, op);
    case FSH_BROADCAST:
        return broadcast(writer, op);
    case FSH_SQUEEZE:
        return squeeze(writer, op);
    case FSH_EXPAND:
        return fsh_write_text(writer, "fd.ops.expand(%s, %s)", "expand(%s, %s)", first,
                              shape_text(writer, op));
    case FSH_RESHAPE:
        return reshape(writer, op);
    case FSH_SLICE:
        return slice(writer, op);
    case FSH_PAD:
        return pad(writer, op);
    case FSH_CAT:
        return cat(writer, op);
    case FSH_REDUCTION:
    case FSH_WELFORD:
        return reduction(writer, op);
    case FSH_SCAN:
        return scan(writer, op, first);
    case FSH_FULL:
        return fsh_write_text(writer, "fd.ops.full(%s, %s, %s)", "full(%s, %s, %s)",
                              shape_text(writer, op), first, dtype);
    case FSH_IOTA:
        return fsh_write_text(writer, "fd.ops.iota(%s, %s, %s, %s)", "iota(%s, %s, %s, %s)",
                              fsh_write_scalar(writer, output->logical.items[0]->extent, true),
                              first, operand_text(writer, op, 1), dtype);
    case FSH_GATHER:
        return fsh_write_text(writer, "fd.ops.take_along_axis(%s, %s, %d)",
                              "takeAlongAxis(%s, %s, %d)", first, operand_text(writer, op, 1),
                              op->dim);
    case FSH_INDEX_SELECT:
        return fsh_write_text(writer, "fd.ops.index_select(%1$s, %2$s, %3$d)",
                              "indexSelect(%1$s, %3$d, %2$s)", first, operand_text(writer, op, 1),
                              op->dim);
    case FSH_UNIFORM:
        fsh_draft_note(writer->draft, "nvFuser draws other random numbers than fsh");
        return fsh_write_text(writer,
                              "fd.ops.uniform(fd.define_scalar(0.0), fd.define_scalar(1.0), %s, "
                              "dtype=%s)",
                              "rand(%s, %s)", shape_text(writer, op), dtype);
    case FSH_FOLD:
    case FSH_ONLINE: /* only steps make these */
        break;
    }
    g_assert_not_reached();
}

/* nvFuser makes no pad for an empty part. */
static void name_pads(FshWriter *writer, const FshOp *op)
{
    for (int i = 0; i < op->operands.count; i++) {
        const FshTensor *pad = op->operands.items[i].tensor;
        const FshTensor *final = writer->final->tensors.items[pad->id];
        if (!writer->is_scheduled && final->uses.count < 2 && !final->is_output)
            continue;
        if (writer->is_scheduled && fsh_size(pad->root.items[op->dim]->extent) == 0)
            writer->obstacle = "a schedule for a `cat` with an empty part";
        fsh_write_line(writer, "%s = %s.definition().input(%d)",
                       "TensorView* %s = %s->definition()->input(%d)->as<TensorView>();",
                       fsh_write_tensor(writer, pad),
                       fsh_write_tensor(writer, op->outputs.items[0]), i);
    }
}

void fsh_write_op(FshWriter *writer, const FshOp *op)
{
    const FshTensor *output = op->outputs.items[0];
    if (output->uses.count && output->uses.items[0]->kind == FSH_CAT)
        return; /* `cat` makes its own pads */
    FshTextList names =
        FSH_COLLECT(FshTextList, writer->arena, each, op->outputs, fsh_write_tensor(writer, each));
    fsh_write_definition(writer, names, expression(writer, op));
    if (op->kind == FSH_CAT)
        name_pads(writer, op);
    if (output->has_allocation)
        fsh_write_allocation(writer, output);
}
