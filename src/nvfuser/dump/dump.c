/* Imports an IR dump: its inputs, operations and outputs, and then its schedule. */
#include "nvfuser/dump/dump.h"

#include "nvfuser/dump/define.h"
#include "nvfuser/dump/input.h"
#include "nvfuser/dump/mention.h"
#include "nvfuser/dump/read.h"
#include "nvfuser/dump/recover.h"
#include "nvfuser/dump/schedule.h"

enum { LEAST_FUEL = 100000, FUEL_FOR_EACH_LEXEME = 200 };

static void complete_domains(FshDump *dump, FshDumpTensor *tensor)
{
    dump->draft->position = tensor->position;
    if (!tensor->has_domains)
        fsh_dump_recover(dump, tensor);
    if (!tensor->model.has_allocation)
        tensor->model.allocation = tensor->model.logical;
}

static bool is_private_pad(const FshDumpTensor *tensor)
{
    const FshDumpOp *op = tensor->definition;
    return op && !strcmp(op->value->name, "pad") && op->operands.count == 1 &&
           tensor->use_count == 1 && !tensor->model.is_output;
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

static void define_all(FshDump *dump)
{
    FshDraft *draft = dump->draft;
    FSH_EACH (output, dump->outputs)
        output->model.is_output = true;
    FSH_EACH (tensor, dump->tensors)
        if (!tensor->definition)
            complete_domains(dump, tensor);
    FSH_EACH (op, dump->ops) {
        FSH_EACH (output, op->outputs)
            complete_domains(dump, output);
        mark_waiting(op);
    }
    FSH_EACH (input, dump->inputs) {
        draft->position = input.position;
        if (!input.tensor || !input.tensor->model.is_input)
            fsh_dump_declare(dump, &input);
    }
    FSH_EACH (tensor, dump->tensors)
        if (!tensor->definition && !tensor->model.is_input && tensor->use_count) {
            draft->position = tensor->position;
            fsh_draft_note(draft, "tensors that nothing defines are assumed to be inputs");
            fsh_dump_declare(dump, &(FshDumpInput){tensor->model.name, .tensor = tensor});
        }
    FSH_EACH (op, dump->ops) {
        draft->position = op->outputs.items[0]->position;
        fsh_dump_define(dump, op);
    }
}

/* printTransforms() alone shows no operations. Each tensor then stands by itself, between an input
 * and an output, so that its own domains can be looked at. */
static void define_apart(FshDump *dump)
{
    FshDraft *draft = dump->draft;
    FSH_EACH (tensor, dump->tensors) {
        FshTensor *model = &tensor->model;
        if (!tensor->has_domains)
            continue;
        fsh_draft_note(draft,
                       "the dump has transforms but no operations, so no tensor is linked to "
                       "another or inlined; NVFUSER_DUMP=fusion_ir prints both");
        complete_domains(dump, tensor);
        model->root = model->logical;
        model->has_root = false;
        const char *source = fsh_dump_declare_source(dump, tensor);
        FshTextList dims = {0};
        for (int i = 0; i < model->logical.count; i++)
            if (model->logical.items[i]->kind == FSH_AXIS_REDUCTION)
                FSH_PUSH(dump->arena, dims, fsh_arena_printf(dump->arena, "%d", i));
        if (dims.count)
            fsh_draft_define(draft, "%s = sum(%s, [%s])", model->name, source,
                             fsh_join(dump->arena, dims, ", "));
        else
            fsh_draft_define(draft, "%s = set(%s)", model->name, source);
        if (model->memory != FSH_GLOBAL)
            fsh_draft_define(draft, "%s_out = set(%s)", model->name, model->name);
        fsh_draft_define(draft, "output %s%s", model->name,
                         model->memory == FSH_GLOBAL ? "" : "_out");
    }
}

static void declare_outputs(FshDump *dump)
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
    FSH_EACH (output, outputs) {
        draft->position = output->position;
        fsh_draft_output(draft, output->model.name, NULL);
    }
}

static bool lacks_transforms(const FshDumpTensor *tensor)
{
    bool is_scheduled = tensor->is_recovered || tensor->model.compute_at;
    FSH_EACH (axis, tensor->model.loop)
        is_scheduled |= axis->parallel != FSH_SERIAL;
    return is_scheduled && !tensor->has_domains;
}

void fsh_read_dump(FshDraft *draft, const FshPaste *paste, const char *choice)
{
    FshArena *arena = draft->arena;
    FshLexemeList lexemes = fsh_read_lexemes(arena, paste);
    FshDump dump = {
        draft,
        arena,
        .tensors_by_name = fsh_arena_table(arena, g_str_hash, g_str_equal),
        .axes_by_number = fsh_arena_table(arena, NULL, NULL),
        .scalars = fsh_arena_table(arena, g_str_hash, g_str_equal),
        .extents = fsh_arena_table(arena, g_str_hash, g_str_equal),
        .fuel = (int)MIN(LEAST_FUEL + (int64_t)FUEL_FOR_EACH_LEXEME * lexemes.count, INT32_MAX)};
    int wanted = choice ? (int)CLAMP(g_ascii_strtoll(choice, NULL, 10), 0, INT32_MAX) : 1;
    int count = fsh_dump_read(&dump, fsh_collapse_mentions(arena, lexemes), wanted);
    draft->position = (FshPosition){0, 0};
    if (wanted < 1 || wanted > count)
        fsh_draft_stop(draft, "there is no dump `%s`; they are numbered 1 to %d", choice, count);
    else if (count > 1 && !choice)
        fsh_draft_note(draft, "took the first of %d dumps; `import FILE N` takes another", count);

    if (dump.ops.count)
        define_all(&dump);
    else
        define_apart(&dump);
    draft->position = dump.cut.position;
    if (dump.cut.text)
        fsh_draft_stop(draft, "the dump is cut off in the definition of %s", dump.cut.text);
    bool is_guesswork = FSH_ANY(tensor, dump.tensors, lacks_transforms(tensor));
    draft->position = (FshPosition){0, 0};
    if (draft->import.problems.count && is_guesswork)
        fsh_draft_stop(draft, "this dump shows scheduled loops but not their transforms; print "
                              "them too, with NVFUSER_DUMP=fusion_ir or printTransforms()");
    else if (is_guesswork)
        fsh_draft_note(draft, "the dump lists no transforms, so splits and merges are worked out "
                              "from symbolic extents, and other loops are taken as logical axes; "
                              "NVFUSER_DUMP=fusion_ir prints them all");
    if (!draft->import.problems.count && dump.ops.count)
        declare_outputs(&dump);
    if (!draft->import.problems.count)
        fsh_dump_schedule(&dump);
}
