#include "nvfuser/log/definition.h"

#include "nvfuser/draft/guess.h"
#include "nvfuser/dump/define.h"
#include "nvfuser/dump/input.h"
#include "nvfuser/dump/read.h"
#include "nvfuser/log/passing.h"

static const char *carried_name(const FshDumpTensor *tensor)
{
    return tensor->carried_name ? tensor->carried_name : tensor->mention->name;
}

/* Yields the first argument for each tensor that a kernel reads. */
static GHashTable *learn_arguments(FshStitching *stitching)
{
    FshArena *arena = stitching->arena;
    GHashTable *arguments = fsh_arena_table(arena, g_str_hash, g_str_equal);
    FSH_EACH (segment, stitching->segments) {
        for (int are_outputs = 0; are_outputs < 2; are_outputs++) {
            FshPassingList passed = fsh_passed_tensors(arena, segment, are_outputs);
            FSH_EACH (passing, passed) {
                const char *name = carried_name(passing.tensor);
                FshDump *dump = stitching->whole ? stitching->whole : segment->dump;
                const FshDumpTensor *tensor = fsh_dump_tensor(dump, name);
                fsh_dump_learn_sizes(dump, tensor ? tensor : passing.tensor,
                                     passing.argument->shape);
                if (!g_hash_table_contains(arguments, name))
                    g_hash_table_insert(arguments, (char *)name, (void *)passing.argument);
            }
        }
        FshTextList scalars = fsh_passed_scalars(arena, segment);
        for (int i = 0, next = 0; next < scalars.count; i++) {
            FshPrintedArgument *argument = &segment->launch->inputs.items[i];
            if (!argument->shape)
                g_hash_table_insert(stitching->set->given, (char *)scalars.items[next++],
                                    &argument->value);
        }
    }
    return arguments;
}

static void learn_source(FshStitching *stitching, const FshFusion *source)
{
    FshArena *arena = stitching->arena;
    FshDump *whole = stitching->whole;
    for (int i = 0; i < MIN(whole->inputs.count, source->inputs.count); i++) {
        FshDumpInput input = whole->inputs.items[i];
        FshOperand own = source->inputs.items[i];
        if (!input.tensor && own.scalar)
            g_hash_table_insert(stitching->set->given, (char *)input.name,
                                (void *)&own.scalar->value);
        if (!input.tensor || !own.tensor)
            continue;
        FshTorchShape *shape = FSH_NEW(arena, FshTorchShape);
        shape->rank = fsh_tensor_shape(own.tensor, shape->sizes);
        fsh_dump_learn_sizes(whole, input.tensor, shape);
    }
}

/* Those that no segment computes. */
static void declare_inputs(FshStitching *stitching, FshDump *dump, GHashTable *arguments)
{
    FSH_EACH (input, dump->inputs) {
        if (input.tensor && g_hash_table_contains(stitching->carriers, input.name))
            continue;
        const FshPrintedArgument *argument = g_hash_table_lookup(arguments, input.name);
        input.run = argument ? argument->shape : NULL;
        input.is_cpu = argument && argument->is_cpu;
        stitching->draft->position = input.position;
        fsh_dump_declare(dump, &input);
        if (input.tensor)
            g_hash_table_insert(stitching->carriers, (char *)input.name, input.tensor);
    }
}

static void join_inputs(FshStitching *stitching, FshLogSegment *segment)
{
    FshDump *dump = segment->dump;
    FshTextList names = fsh_segment_print(segment)->inputs;
    FSH_EACH (name, names) {
        FshDumpTensor *tensor = fsh_dump_tensor(dump, name);
        const FshDumpTensor *carrier = g_hash_table_lookup(stitching->carriers, name);
        if (!tensor || !carrier || tensor == carrier)
            continue;
        tensor->is_foreign = tensor->is_made = true;
        if (segment->is_view)
            tensor->model.name = carrier->model.name;
        else
            fsh_dump_join(dump, tensor, carrier->model.name);
    }
    dump->inputs.count = 0;
}

/* Sizes that were guessed for want of arguments follow those that later kernels were given. */
static void check_sizes(FshDraft *draft, const FshLogSegment *segment, FshPassing passing)
{
    const char *name = passing.tensor->model.name;
    const FshTorchShape *shape = passing.argument->shape;
    draft->position = (FshPosition){segment->launch->line, 1};
    for (int dim = 0; dim < shape->rank && fsh_draft_tensor(draft, name); dim++) {
        FshAxisList axes = fsh_draft_axes(draft, name);
        if (axes.count == shape->rank && axes.items[dim]->expanded && shape->sizes[dim] == 1 &&
            fsh_axis_size(axes.items[dim]) != 1)
            fsh_draft_note(draft,
                           "nvFuser's schedule has lost the expansion of axis %d of %s, which may "
                           "be the bug: the launch gives it the size 1",
                           dim, name);
        else if (axes.count != shape->rank)
            fsh_draft_stop(draft, "%s has %d axes, and this launch gives it %d", name, axes.count,
                           shape->rank);
        else if (!fsh_guess_size(draft, fsh_axis_full_extent(axes.items[dim]), shape->sizes[dim]))
            fsh_draft_stop(draft,
                           "this launch gives axis %d of %s the size %" PRId64
                           ", and the dumps give it another",
                           dim, name, shape->sizes[dim]);
    }
}

static void check_counts(FshDraft *draft, const FshLogSegment *segment)
{
    const FshPrint *print = fsh_segment_print(segment);
    const FshPrintedLaunch *launch = segment->launch;
    if (!fsh_has_all_arguments(launch) || !print->outputs.count ||
        (launch->inputs.count == print->inputs.count &&
         launch->outputs.count == print->outputs.count))
        return;
    draft->position = (FshPosition){launch->line, 1};
    fsh_draft_stop(draft, "this launch is of a segment with %s and %s, and lists %d and %d",
                   fsh_count_text(draft->arena, print->inputs.count, "input"),
                   fsh_count_text(draft->arena, print->outputs.count, "output"),
                   launch->inputs.count, launch->outputs.count);
}

static void define_segment(FshStitching *stitching, FshLogSegment *segment)
{
    FshDraft *draft = stitching->draft;
    int first = draft->import.statements.count;
    join_inputs(stitching, segment);
    fsh_dump_define_all(segment->dump);
    FSH_EACH (result, segment->results)
        if (segment->is_view && result->definition)
            fsh_dump_define_layout(segment->dump, result);
    fsh_dump_report_gaps(segment->dump);
    FshDraftStatementList all = draft->import.statements;
    segment->definitions = FSH_TABULATE(FshDraftStatementList, stitching->arena, i,
                                        all.count - first, all.items[first + i]);
    for (int are_outputs = 0; are_outputs < 2 && !draft->import.problems.count; are_outputs++) {
        FshPassingList passed = fsh_passed_tensors(stitching->arena, segment, are_outputs);
        FSH_EACH (passing, passed)
            check_sizes(draft, segment, passing);
    }
}

static bool is_view_of(const FshDumpTensor *tensor, const char *name)
{
    for (const FshDumpTensor *source; (source = fsh_viewed_tensor(tensor));)
        tensor = source;
    return !strcmp(tensor->model.name, name);
}

/* Only an equal pointer shows that an output overwrites an input. */
static GHashTable *find_aliases(FshStitching *stitching)
{
    GHashTable *aliases = fsh_arena_table(stitching->arena, g_str_hash, g_str_equal);
    FSH_EACH (segment, stitching->segments) {
        FshPassingList inputs = fsh_passed_tensors(stitching->arena, segment, false);
        FshPassingList outputs = fsh_passed_tensors(stitching->arena, segment, true);
        g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
        FSH_EACH (input, inputs)
            if (fsh_torch_count(input.argument->shape) > 0)
                g_hash_table_insert(by_address, (void *)&input.argument->address,
                                    (char *)input.tensor->model.name);
        FSH_EACH (output, outputs) {
            char *name = g_hash_table_lookup(by_address, &output.argument->address);
            const FshTensor *input = name ? fsh_draft_tensor(stitching->draft, name) : NULL;
            if (input && input->is_input && output.tensor->definition &&
                !is_view_of(output.tensor, name))
                g_hash_table_insert(aliases, (char *)output.tensor->model.name, name);
        }
    }
    return aliases;
}

static FshDumpTensorList outputs_of_segments(FshStitching *stitching)
{
    FshDumpTensorList outputs = {0};
    FSH_EACH (segment, stitching->segments) {
        FshDumpTensorList own = fsh_dump_outputs(segment->dump);
        FSH_EACH (output, own)
            if (output->is_left_to_aten)
                fsh_draft_note(stitching->draft,
                               "the output %s is left out: it is a view that ATen makes, and the "
                               "log lacks the complete fusion",
                               output->model.name);
            else if (!output->definition || stitching->segments.count == 1 ||
                     !g_hash_table_contains(stitching->read, carried_name(output)))
                FSH_PUSH(stitching->arena, outputs, output);
    }
    return outputs;
}

static void declare_outputs(FshStitching *stitching)
{
    FshDraft *draft = stitching->draft;
    GHashTable *aliases = find_aliases(stitching);
    FshDumpTensorList outputs =
        stitching->whole ? stitching->whole->outputs : outputs_of_segments(stitching);
    FSH_EACH (output, outputs) {
        const FshDumpTensor *carrier =
            stitching->whole ? g_hash_table_lookup(stitching->carriers, output->mention->name)
                             : output;
        draft->position = output->position;
        if (carrier && carrier->is_made)
            fsh_draft_output(draft, carrier->model.name,
                             g_hash_table_lookup(aliases, carrier->model.name));
        else
            fsh_draft_stop(draft, "nothing in the log defines the output %s",
                           output->mention->name);
        g_hash_table_remove(aliases, carrier ? carrier->model.name : "");
    }
}

void fsh_define_segments(FshStitching *stitching)
{
    FSH_EACH (segment, stitching->segments)
        check_counts(stitching->draft, segment);
    GHashTable *arguments = learn_arguments(stitching);
    if (stitching->whole && stitching->draft->callbacks.source)
        learn_source(stitching, stitching->draft->callbacks.source);
    if (stitching->whole)
        declare_inputs(stitching, stitching->whole, arguments);
    FSH_EACH (segment, stitching->segments)
        declare_inputs(stitching, segment->dump, arguments);
    FSH_EACH (segment, stitching->segments)
        define_segment(stitching, segment);
    if (!stitching->draft->import.problems.count)
        declare_outputs(stitching);
}
