#include "nvfuser/writer/segment.h"

#include "ir/copy_kind.h"
#include "nvfuser/writer/boundary.h"
#include "nvfuser/writer/code.h"
#include "nvfuser/writer/operation.h"

static bool is_in(const FshTensor *tensor, int number)
{
    return !tensor->is_input && tensor->segment == number;
}

FshSegmentWriter *fsh_segment_writer_new(FshArena *arena, const FshFusion *fusion, int number)
{
    FshSegmentWriter *segment = FSH_NEW(arena, FshSegmentWriter);
    segment->number = number;
    FshTensorList tensors = fsh_live_tensors(arena, fusion);
    bool *crosses = FSH_NEW_ARRAY(arena, bool, fusion->tensors.count); /* the segment's border */
    FSH_EACH (tensor, tensors) {
        if (tensor->is_input)
            continue;
        FSH_EACH (operand, tensor->definition->operands)
            if (operand.tensor && is_in(operand.tensor, number) != is_in(tensor, number))
                crosses[operand.tensor->id] = true;
        if (tensor->aliased_input && is_in(tensor, number))
            crosses[tensor->aliased_input->id] = true;
    }
    FSH_EACH (input, fusion->inputs)
        if (input.scalar || crosses[input.tensor->id])
            FSH_PUSH(arena, segment->inputs, input);
    FSH_EACH (tensor, tensors)
        if (is_in(tensor, number) && (crosses[tensor->id] || tensor->is_output))
            FSH_PUSH(arena, segment->outputs, tensor);
        else if (crosses[tensor->id] && !tensor->is_input)
            FSH_PUSH(arena, segment->inputs, (FshOperand){.tensor = tensor});
    return segment;
}

static const FshTensor *final_of(const FshWriter *writer, const FshTensor *tensor)
{
    return writer->final->tensors.items[tensor->id];
}

/* Python can give a copy its kind only as a cache, which is made once its consumers are there. */
static bool is_special_copy(const FshOp *op)
{
    return fsh_is_set(op) && op->copy_kind != FSH_COPY_PLAIN &&
           op->copy_kind != FSH_COPY_SEGMENT_SET;
}

static void write_special_copy(FshWriter *writer, const FshOp *op)
{
    const FshTensor *copy = fsh_result(op);
    const char *kind = fsh_spell_copy_kind(op->copy_kind, writer->format);
    if (!kind || copy->has_root || !copy->uses.count || copy->is_output) {
        writer->obstacle = fsh_arena_printf(writer->arena, "the kind of copy that makes %s",
                                            final_of(writer, copy)->name);
        return;
    }
    const char *name = fsh_write_tensor(writer, copy);
    FshTextList uses = FSH_COLLECT(
        FshTextList, writer->arena, use, copy->uses,
        fsh_write_text(writer, "%s.definition()", "", fsh_write_tensor(writer, fsh_result(use))));
    fsh_write_line(writer, "%s = %s.cache_after(LoadStoreOpType.%s, cached_uses=%s)", "", name,
                   name, kind, fsh_write_list(writer, uses));
}

void fsh_write_segment_once(FshWriter *writer)
{
    FshSegmentWriter *segment = writer->segment;
    if (segment->is_defined)
        return;
    segment->is_defined = true;
    const FshFusion *fusion = fsh_draft_fusion(writer->draft);
    for (int i = 0; i < segment->inputs.count; i++) {
        FshOperand input = segment->inputs.items[i];
        if (input.scalar)
            fsh_write_input(writer, input);
        else if (input.tensor->is_input && input.tensor->id < fusion->tensors.count)
            fsh_write_input(writer,
                            (FshOperand){.tensor = fusion->tensors.items[input.tensor->id]});
        else
            fsh_write_intermediate(writer, input.tensor);
    }
    FshOpList all = fsh_live_ops(writer->arena, fusion);
    FshOpList ops = FSH_SELECT(writer->arena, op, all,
                               is_in(final_of(writer, fsh_result(op)), segment->number));
    FSH_EACH (op, all)
        FSH_EACH (operand, op->operands)
            if (op->kind == FSH_CAT && final_of(writer, operand.tensor)->segment !=
                                           final_of(writer, fsh_result(op))->segment)
                writer->obstacle = "a cut between a `cat` and its pads";
    FSH_EACH (op, ops)
        if (is_special_copy(op))
            fsh_write_line(writer, "%s = %s", "", fsh_write_tensor(writer, fsh_result(op)),
                           fsh_write_tensor(writer, op->operands.items[0].tensor));
        else
            fsh_write_op(writer, op);
    FSH_EACH (output, segment->outputs)
        fsh_write_output(writer, output);
    FSH_EACH (op, ops)
        if (is_special_copy(op))
            write_special_copy(writer, op);
}

static bool changes_operations(FshStepKind kind)
{
    return kind == FSH_STEP_CACHE_AFTER || kind == FSH_STEP_CACHE_BEFORE ||
           kind == FSH_STEP_CACHE_FORK || kind == FSH_STEP_RECOMPUTE || kind == FSH_STEP_COPY_KIND;
}

bool fsh_enter_segment(FshWriter *writer, FshDraftStatement statement)
{
    FshSegmentWriter *segment = writer->segment;
    const FshFusion *fusion = fsh_draft_fusion(writer->draft);
    const FshStep *step = statement.step;
    if (!step || step->kind == FSH_STEP_SEGMENT)
        return false;
    /* A step that makes a tensor belongs to that tensor's kernel. */
    const FshTensor *subject = step->results.count
                                   ? writer->final->tensors.items[fusion->tensors.count]
                                   : final_of(writer, fsh_fusion_find(fusion, step->tensor).tensor);
    if (!is_in(subject, segment->number) &&
        !(subject->is_input && FSH_ANY(input, segment->inputs, input.tensor == subject)))
        return false;
    if (!changes_operations(step->kind))
        fsh_write_segment_once(writer);
    return segment->is_defined;
}
