#include "nvfuser/writer/composite.h"

#include "ir/builder.h"
#include "nvfuser/writer/code.h"

static bool has_dtype_of_first(const FshComposite *call, int count)
{
    for (int i = 1; i < count; i++)
        if (call->arguments[i].tensor &&
            call->arguments[i].tensor->dtype != call->arguments[0].tensor->dtype)
            return false;
    return true;
}

/* PyTorch computes these for nvFuser, and has no product of integers on a GPU. */
static bool is_taken_by_nvfuser(const FshComposite *call)
{
    const FshTensor *first = call->arguments[0].tensor;
    const FshTensor *second = call->arguments[1].tensor;
    const FshTensor *third = call->arguments[2].tensor;
    switch (call->kind) {
    case FSH_COMPOSITE_MATMUL:
        return fsh_dtype_is_real(first->dtype) && has_dtype_of_first(call, 2);
    case FSH_COMPOSITE_LINEAR:
        return fsh_dtype_is_real(first->dtype) && has_dtype_of_first(call, 3) &&
               fsh_tensor_rank(second) == 2 && (!third || fsh_tensor_rank(third) == 1);
    case FSH_COMPOSITE_EMBEDDING:
        return fsh_tensor_rank(first) > 0;
    case FSH_COMPOSITE_ATTENTION_BACKWARD:
        return fsh_tensor_rank(second) >= 4 && call->arguments[6].tensor &&
               call->arguments[7].tensor;
    case FSH_COMPOSITE_ATTENTION:
        for (int i = 1; i < 5; i++)
            if (call->arguments[i].tensor &&
                fsh_tensor_rank(call->arguments[i].tensor) != fsh_tensor_rank(first))
                return false;
        return fsh_tensor_rank(first) >= 4 && has_dtype_of_first(call, 4);
    case FSH_COMPOSITE_GATHER:
    case FSH_COMPOSITE_SELECT:
    case FSH_COMPOSITE_UNIFORM:
    case FSH_COMPOSITE_NORMAL:
        return true;
    }
    g_assert_not_reached();
}

static const char *drawing(FshWriter *writer, const FshComposite *call, const char *const *texts)
{
    const FshTensor *result = call->results[0];
    FshTextList sizes = FSH_COLLECT(FshTextList, writer->arena, axis, result->logical,
                                    fsh_write_scalar(writer, fsh_axis_full_extent(axis), false));
    const char *seed = "";
    if (call->arguments[2].scalar)
        seed = fsh_write_text(writer, ", rng_seed=%s, rng_offset=fd.define_scalar(0)",
                              ", %s, fusion->zeroVal()", texts[2]);
    fsh_draft_note(writer->draft, "nvFuser draws other random numbers than fsh");
    return fsh_write_text(writer, "fd.ops.%1$s(%2$s, %3$s, %4$s, dtype=%5$s%6$s)",
                          "%1$s(std::vector<Val*>%4$s, %2$s, %3$s, %5$s%6$s)",
                          call->kind == FSH_COMPOSITE_UNIFORM ? "uniform" : "normal", texts[0],
                          texts[1], fsh_write_list(writer, sizes),
                          fsh_write_dtype(writer, result->dtype), seed);
}

static const char *call_text(FshWriter *writer, const FshComposite *call)
{
    const char *texts[FSH_MOST_COMPOSITE_ARGUMENTS];
    for (int i = 0; i < FSH_MOST_COMPOSITE_ARGUMENTS; i++) {
        FshOperand argument = call->arguments[i];
        texts[i] = argument.tensor   ? fsh_write_tensor(writer, argument.tensor)
                   : argument.scalar ? fsh_write_scalar(writer, argument.scalar, true)
                                     : fsh_by_format(writer, "None", "nullptr");
    }
    const char *no_dropout = fsh_by_format(writer, "0.0", "IrBuilder::create<Val>(0.0)");
    switch (call->kind) {
    case FSH_COMPOSITE_MATMUL:
        return fsh_write_text(writer, "fd.ops.matmul(%s, %s)", "matmul(%s, %s)", texts[0],
                              texts[1]);
    case FSH_COMPOSITE_LINEAR:
        return fsh_write_text(writer, "fd.ops.linear(%s, %s, %s)", "linear(%s, %s, %s)", texts[0],
                              texts[1], texts[2]);
    case FSH_COMPOSITE_EMBEDDING:
        return fsh_write_text(writer, "fd.ops.embedding_fwd(%s, %s)",
                              "embedding_fwd(%s, %s, nullptr, nullptr, nullptr, nullptr, nullptr)",
                              texts[0], texts[1]);
    case FSH_COMPOSITE_GATHER:
        return fsh_write_text(writer, "fd.ops.gather(%1$s, %2$s, %3$d)", "gather(%1$s, %3$d, %2$s)",
                              texts[0], texts[1], call->dim);
    case FSH_COMPOSITE_SELECT:
        return fsh_write_text(writer, "fd.ops.select(%1$s, %2$s, %3$d)", "select(%1$s, %3$d, %2$s)",
                              texts[0], texts[1], call->dim);
    case FSH_COMPOSITE_UNIFORM:
    case FSH_COMPOSITE_NORMAL:
        return drawing(writer, call, texts);
    case FSH_COMPOSITE_ATTENTION:
        return fsh_write_text(
            writer,
            "fd.ops.sdpfa_fwd(%s, %s, %s, bias=%s, mask=%s, dropout_p=%s, is_causal=%s, scale=%s)",
            "sdpfa_fwd(%s, %s, %s, %s, %s, %s, %s, %s)", texts[0], texts[1], texts[2], texts[3],
            texts[4], no_dropout, texts[5], texts[6]);
    case FSH_COMPOSITE_ATTENTION_BACKWARD:
        return fsh_write_text(
            writer, "fd.ops.sdpfa_bwd(%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
            "sdpfa_bwd(%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)", texts[0], texts[1], texts[2],
            texts[3], texts[4], texts[5], no_dropout, texts[8], texts[6], texts[7], texts[9]);
    }
    g_assert_not_reached();
}

static const char *final_name(const FshWriter *writer, const FshTensor *tensor)
{
    return writer->final->tensors.items[tensor->id]->name;
}

/* An import numbers the hidden tensors after the first result, passing over names that are taken.
 * The comments of a schedule may know them by others. The last goes first, lest two names meet. */
static void restore_names(FshWriter *writer, const FshComposite *call, FshTensorList hidden)
{
    FshTextList given = {0};
    for (int number = 1; given.count < hidden.count; number++) {
        const char *name =
            fsh_arena_printf(writer->arena, "%s_%d", final_name(writer, call->results[0]), number);
        const FshTensor *holder = fsh_fusion_find(writer->final, name).tensor;
        if (!holder || holder->id >= hidden.items[0]->id)
            FSH_PUSH(writer->arena, given, name);
    }
    for (int i = given.count - 1; i >= 0 && hidden.items; i--)
        if (strcmp(given.items[i], final_name(writer, hidden.items[i])) != 0)
            fsh_write_line(writer, "# fsh: rename %s %s", "// fsh: rename %s %s", given.items[i],
                           final_name(writer, hidden.items[i]));
}

bool fsh_write_composite(FshWriter *writer, const FshComposite *call)
{
    if (!is_taken_by_nvfuser(call))
        return false;
    if ((writer->is_scheduled && call->end_op - call->first_op > 1) ||
        writer->is_opened[call->first_op]) {
        fsh_draft_note(writer->draft,
                       "%s is written in the steps that fsh computes it by, since %s",
                       final_name(writer, call->results[0]),
                       writer->is_scheduled ? "the schedule is of those" : "one of them is used");
        return false;
    }
    FshTextList names = {0};
    for (int i = 0; i < FSH_MOST_COMPOSITE_RESULTS && call->results[i]; i++)
        FSH_PUSH(writer->arena, names, fsh_write_tensor(writer, call->results[i]));
    fsh_write_definition(writer, names, call_text(writer, call));

    FshTensorList hidden = {0};
    for (int id = call->first_op; id < call->end_op; id++)
        FSH_EACH (tensor, fsh_draft_fusion(writer->draft)->ops.items[id]->outputs)
            if (!fsh_is_composite_result(call, tensor)) {
                writer->hidden_by[tensor->id] = &writer->is_opened[call->first_op];
                FSH_PUSH(writer->arena, hidden, tensor);
            }
    if (writer->has_schedule)
        restore_names(writer, call, hidden);
    return true;
}
