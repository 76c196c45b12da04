/* Imports the inputs, operations and outputs of an IR dump. */
#include "nvfuser/dump/dump.h"

#include "nvfuser/dump/define.h"
#include "nvfuser/dump/input.h"
#include "nvfuser/dump/recover.h"

FshDumpSet *fsh_dump_set_new(FshDraft *draft)
{
    FshArena *arena = draft->arena;
    FshDumpSet set = {.draft = draft,
                      .trees = fsh_arena_table(arena, g_str_hash, g_str_equal),
                      .extents = fsh_arena_table(arena, g_str_hash, g_str_equal),
                      .given = fsh_arena_table(arena, g_str_hash, g_str_equal),
                      .numbers = fsh_arena_table(arena, NULL, NULL)};
    return fsh_arena_copy(arena, &set, sizeof set);
}

static void complete_domains(FshDump *dump, FshDumpTensor *tensor)
{
    dump->draft->position = tensor->position;
    if (!tensor->has_domains)
        fsh_dump_recover(dump, tensor);
    if (!tensor->model.has_allocation)
        tensor->model.allocation = tensor->model.logical;
}

void fsh_dump_complete(FshDump *dump)
{
    FSH_EACH (output, dump->outputs)
        output->model.is_output = true;
    FSH_EACH (tensor, dump->tensors)
        if (!tensor->definition)
            complete_domains(dump, tensor);
    FSH_EACH (op, dump->ops)
        FSH_EACH (output, op->outputs)
            complete_domains(dump, output);
}

static bool is_private_pad(const FshDumpTensor *tensor)
{
    const FshDumpOp *op = tensor->definition;
    return op && !strcmp(op->value->name, "pad") && op->operands.count == 1 &&
           tensor->use_count == 1 && !tensor->model.is_output && !tensor->is_made;
}

/* `cat` makes its pads, and `rfactor` the earlier stages of a reduction. */
static void mark_waiting(const FshDumpOp *op)
{
    FshDumpTensor *output = op->outputs.items[0];
    bool has_pads = !strcmp(op->value->name, "cat") && op->operands.count > 1;
    FSH_EACH (operand, op->operands)
        has_pads &= is_private_pad(operand);
    if (has_pads)
        FSH_EACH (operand, op->operands)
            operand->is_waiting = true;
    if (op->operands.count && fsh_is_among(op->value->name, "reduction Welford"))
        output->is_waiting = output->model.has_root;
    if (op->operands.count && !strcmp(op->value->name, "Set"))
        output->is_waiting = op->operands.items[0]->is_waiting;
}

void fsh_dump_define_all(FshDump *dump)
{
    FshDraft *draft = dump->draft;
    FSH_EACH (op, dump->ops)
        mark_waiting(op);
    FSH_EACH (input, dump->inputs) {
        draft->position = input.position;
        if (!input.tensor || !input.tensor->is_made)
            fsh_dump_declare(dump, &input);
    }
    FSH_EACH (tensor, dump->tensors)
        if (!tensor->definition && !tensor->is_made && tensor->use_count) {
            draft->position = tensor->position;
            if (dump->set->is_tangled)
                fsh_draft_stop(draft, "nothing defines %s", tensor->model.name);
            fsh_draft_note(draft, "tensors that nothing defines are assumed to be inputs");
            fsh_dump_declare(dump, &(FshDumpInput){tensor->model.name, .tensor = tensor});
        }
    FSH_EACH (op, dump->ops) {
        draft->position = op->outputs.items[0]->position;
        fsh_dump_define(dump, op);
    }
    FSH_EACH (op, dump->ops)
        FSH_EACH (output, op->outputs)
            output->is_made = fsh_draft_tensor(draft, output->model.name);
}

static void define_alone(FshDump *dump, FshDumpTensor *tensor)
{
    FshDraft *draft = dump->draft;
    FshTensor *model = &tensor->model;
    model->root = model->logical;
    model->has_root = false;
    const char *source = fsh_dump_declare_source(dump, tensor);
    FshTextList dims = {0};
    for (int i = 0; i < model->logical.count; i++)
        if (model->logical.items[i]->kind == FSH_AXIS_REDUCTION)
            FSH_PUSH(dump->arena, dims, fsh_integer_text(dump->arena, i));
    if (dims.count)
        fsh_draft_define(draft, "%s = sum(%s, [%s])", model->name, source,
                         fsh_join(dump->arena, dims, ", "));
    else
        fsh_draft_define(draft, "%s = set(%s)", model->name, source);
    if (model->memory != FSH_GLOBAL)
        fsh_draft_define(draft, "%s_out = set(%s)", model->name, model->name);
    fsh_draft_define(draft, "output %s%s", model->name, model->memory == FSH_GLOBAL ? "" : "_out");
    tensor->is_made = fsh_draft_tensor(draft, model->name);
}

void fsh_dump_define_apart(FshDump *dump)
{
    bool has_transforms = FSH_ANY(tensor, dump->tensors, tensor->has_domains);
    FSH_EACH (tensor, dump->tensors) {
        if (has_transforms && !tensor->has_domains)
            continue;
        dump->draft->position = tensor->position;
        fsh_draft_note(dump->draft, "the text has tensors but no operations, so each stands by "
                                    "itself; NVFUSER_DUMP=fusion_ir prints both");
        dump->draft->import.is_unlinked = fsh_draft_fusion(dump->draft)->tensors.count;
        define_alone(dump, tensor);
    }
}

FshDumpTensorList fsh_dump_outputs(FshDump *dump)
{
    FshDraft *draft = dump->draft;
    FshDumpTensorList outputs = {0};
    FSH_EACH (output, dump->outputs)
        if (output->definition || output->model.is_input)
            FSH_PUSH(dump->arena, outputs, output);
        else {
            draft->position = output->position;
            fsh_draft_stop(draft, "nothing in the dump defines the output %s", output->model.name);
        }
    if (outputs.count == 0)
        FSH_EACH (tensor, dump->tensors)
            if (tensor->definition &&
                (tensor->model.memory == FSH_GLOBAL ||
                 (!tensor->use_count && tensor->definition->outputs.count == 1))) {
                fsh_draft_note(draft, "with no outputs to go by, assumed the tensors that are "
                                      "global or that nothing reads");
                FSH_PUSH(dump->arena, outputs, tensor);
            }
    return outputs;
}

static bool lacks_transforms(const FshDumpTensor *tensor)
{
    bool is_scheduled = tensor->is_recovered || tensor->model.compute_at;
    FSH_EACH (axis, tensor->model.loop)
        is_scheduled |= axis->parallel != FSH_SERIAL;
    return is_scheduled && !tensor->has_domains;
}

void fsh_dump_report_gaps(FshDump *dump)
{
    FshDraft *draft = dump->draft;
    draft->position = dump->cut.position;
    if (dump->cut.text)
        fsh_draft_stop(draft, "the dump is cut off in the definition of %s", dump->cut.text);
    draft->position = (FshPosition){0, 0};
    if (!FSH_ANY(tensor, dump->tensors, lacks_transforms(tensor)))
        return;
    if (draft->import.problems.count || dump->set->is_tangled)
        fsh_draft_stop(draft, "this dump shows scheduled loops but not their transforms; print "
                              "them too, with NVFUSER_DUMP=fusion_ir or printTransforms()");
    else
        fsh_draft_note(draft, "the dump lists no transforms, so splits and merges are worked out "
                              "from symbolic extents, and other loops are taken as logical axes; "
                              "NVFUSER_DUMP=fusion_ir prints them all");
}
