/* Fuzzes the reader of nvFuser's kernels, and runs what it accepts for a moment. */
#include "base/limits.h"
#include "kernel/arch.h"
#include "nvfuser/kernel/reader.h"
#include "nvfuser/kernel/signature.h"
#include "sim/sim.h"
#include "target.h"

enum { ELEMENTS = 1024, LARGEST_LOCAL = 4096 };

static FshNvArgument make_up(FshKernelBuilder *builder, FshNvParameter parameter, bool is_input)
{
    if (parameter.rank < 0)
        return (FshNvArgument){.kind = FSH_NV_SCALAR, .value = FSH_REAL(3)};
    int64_t *shape = FSH_NEW_ARRAY(builder->arena, int64_t, FSH_MAX_RANK);
    for (int axis = 0; axis < FSH_MAX_RANK; axis++)
        shape[axis] = axis > 2 ? 1 : parameter.is_work && axis == 0 ? ELEMENTS : 4;
    FshNvArgument argument = {.kind = parameter.is_work ? FSH_NV_WORK : FSH_NV_TENSOR,
                              .rank = parameter.rank,
                              .shape = shape,
                              .stride_count = parameter.stride_count,
                              .strides = shape,
                              .is_zeroed = parameter.dtype == FSH_I64};
    if (!parameter.is_work)
        argument.buffer = fsh_buffer_new(builder, "T", parameter.dtype, FSH_GLOBAL,
                                         is_input ? FSH_BUFFER_INPUT : FSH_BUFFER_OUTPUT, ELEMENTS);
    return argument;
}

/* A kernel may loop for ever, so the first report of progress ends the run. */
static void interrupt(void *data, double fraction G_GNUC_UNUSED)
{
    ((FshProgress *)data)->interrupted = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GError) error = NULL;
    FshNvKernel source = {.text = text,
                          .dims = {[FSH_BIDX] = 2, [FSH_TIDX] = size % 4 ? 32 : 1},
                          .shared_bytes = 4096,
                          .index_dtype = size % 3 ? FSH_I32 : FSH_I64};
    FshNvSignature signature;
    if (!text || !fsh_read_nv_signature(arena, text, source.index_dtype, &signature, &error))
        return 0;
    FshKernelBuilder *builder = fsh_kernel_builder_new(arena);
    FSH_EACH (parameter, signature.parameters)
        FSH_PUSH(
            arena, source.arguments,
            make_up(builder, parameter, source.arguments.count < signature.parameters.count - 1));
    const FshKernel *kernel = fsh_read_nv_kernel(builder, &source, &error);
    g_assert(kernel || fsh_error_position(error).line > 0);
    if (!kernel || kernel->local_bytes > LARGEST_LOCAL ||
        !fsh_check_launch(builder->program, fsh_default_arch(), &error))
        return 0;
    g_autoptr(FshGlobalMemory) memory = fsh_global_memory_new(builder->program, &error);
    FshProgress progress = {.report = interrupt, .data = &progress};
    FshFault fault;
    if (memory)
        fsh_sim_run(builder->program, memory, &(FshSimOptions){true, 1, &progress}, &fault, &error);
    return 0;
}
