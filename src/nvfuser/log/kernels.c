#include "nvfuser/log/kernels.h"

#include "nvfuser/dump/read.h"
#include "nvfuser/dump/scalar.h"
#include "nvfuser/log/cuda_text.h"
#include "nvfuser/log/passing.h"

/* `name` is the session's for it, or NULL. */
static FshPassed passed(FshArena *arena, const FshPrintedArgument *argument, const char *name)
{
    const FshTorchShape *shape = argument->shape;
    FshPassed passed = {.kind = name    ? FSH_PASS_NAMED
                                : shape ? FSH_PASS_ARRAY
                                        : FSH_PASS_LITERAL,
                        .name = name,
                        .value = argument->value};
    for (int dim = 0; shape && dim < shape->rank; dim++) {
        FSH_PUSH(arena, passed.shape, shape->sizes[dim]);
        if (argument->has_strides)
            FSH_PUSH(arena, passed.strides, shape->strides[dim]);
    }
    return passed;
}

/* A tensor of the fusion that is kept in global memory is among the buffers too. */
static FshPassed passed_buffer(FshArena *arena, const FshPrintedArgument *argument,
                               const FshDumpTensor *tensor)
{
    if (tensor && tensor->is_made && tensor->model.memory == FSH_GLOBAL)
        return (FshPassed){.kind = FSH_PASS_NAMED, .name = tensor->model.name};
    FshPassed buffer = {.kind = argument->is_zeroed ? FSH_PASS_SEMAPHORES : FSH_PASS_WORK};
    FSH_PUSH(arena, buffer.shape, fsh_torch_count(argument->shape));
    return buffer;
}

static FshPassedList arguments_of(FshDraft *draft, const FshLogSegment *segment)
{
    FshArena *arena = draft->arena;
    const FshPrintedLaunch *launch = segment->launch;
    FshTextList scalars = segment->dump ? fsh_passed_scalars(arena, segment) : (FshTextList){0};
    FshPassedList arguments = {0};
    int scalar_count = 0;
    for (int are_outputs = 0; are_outputs < 2; are_outputs++) {
        FshPassingList tensors = fsh_passed_tensors(arena, segment, are_outputs);
        FshPrintedArgumentList printed = are_outputs ? launch->outputs : launch->inputs;
        int tensor_count = 0;
        FSH_EACH (argument, printed) {
            const char *name = NULL;
            const FshDumpTensor *tensor =
                argument.shape && tensors.count ? tensors.items[tensor_count++].tensor : NULL;
            if (tensor)
                name = tensor->model.name;
            else if (!argument.shape && scalars.count &&
                     g_ascii_isalpha(*scalars.items[scalar_count++]))
                name = fsh_dump_scalar(segment->dump, scalars.items[scalar_count - 1]);
            FSH_PUSH(arena, arguments, passed(arena, &argument, name));
            /* The kernel takes these outputs and does not write them. */
            if (tensor && are_outputs && (!tensor->definition || tensor->is_left_to_aten))
                FSH_LAST(arguments).kind = FSH_PASS_PRIVATE;
        }
    }
    FshTextList parameters = fsh_tensor_parameters(arena, segment->kernel->text);
    int next = parameters.count - launch->buffers.count;
    FSH_EACH (buffer, launch->buffers) {
        const char *name = segment->schedule && next >= 0 ? parameters.items[next++] : NULL;
        FSH_PUSH(arena, arguments,
                 passed_buffer(arena, &buffer, name ? fsh_dump_tensor(segment->dump, name) : NULL));
    }
    return arguments;
}

static FshKernelStatement statement_for(FshDraft *draft, const FshLogSegment *segment)
{
    const FshPrintedLaunch *launch = segment->launch;
    FshKernelStatement kernel = {.text = segment->kernel->text};
    kernel.is_wide =
        launch && launch->index_bits ? launch->index_bits == 64 : fsh_has_wide_indices(kernel.text);
    if (launch && launch->has_dimensions) {
        memcpy(kernel.grid, launch->grid, sizeof kernel.grid);
        memcpy(kernel.block, launch->block, sizeof kernel.block);
        kernel.shared = launch->shared_bytes;
    }
    if (launch && fsh_has_all_arguments(launch))
        kernel.arguments = arguments_of(draft, segment);
    FshDumpTensorList tensors = segment->dump ? segment->dump->tensors : (FshDumpTensorList){0};
    FSH_EACH (tensor, tensors)
        if (tensor->is_made && strcmp(tensor->mention->name, tensor->model.name) != 0)
            FSH_PUSH(draft->arena, kernel.names,
                     (FshRenaming){tensor->mention->name, tensor->model.name});
    return kernel;
}

void fsh_state_kernels(FshDraft *draft, FshLogSegmentList segments)
{
    FshKernelStatementList kernels = {0};
    FshIntList lines = {0};
    /* All the scalars that they name are defined first, since a kernel is for the fusion as it is.
     */
    FSH_EACH (segment, segments) {
        if (!segment->kernel || !segment->kernel->is_closed)
            continue;
        draft->position = (FshPosition){segment->kernel->line, 1};
        if (segment->dump && !segment->written.count) {
            fsh_draft_note(draft, "this kernel is left out: without the dump fusion_ir, fsh "
                                  "cannot tell which outputs it writes");
            continue;
        }
        FSH_PUSH(draft->arena, kernels, statement_for(draft, segment));
        FSH_PUSH(draft->arena, lines, segment->kernel->line);
    }
    for (int i = 0; i < kernels.count && !draft->import.problems.count; i++) {
        draft->position = (FshPosition){lines.items[i], 1};
        const char *text = fsh_kernel_statement_text(draft->arena, &kernels.items[i]);
        if (!fsh_draft_run(draft, FSH_DRAFT_TRIES, (FshDraftStatement){.text = text}))
            fsh_draft_stop(draft, "this kernel is refused: %s", draft->refusal);
    }
    if (kernels.count && !draft->import.problems.count)
        fsh_draft_define(draft, "set lowering nvfuser");
    draft->import.kernels = kernels;
}
