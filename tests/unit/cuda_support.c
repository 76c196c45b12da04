#include "cuda_support.h"

/* X is long enough for the simulator to use more than one core. */
enum { INPUT_SIZE = 1 << 15, SEMAPHORES = 8 };

static const char HEAD[] =
    "__global__ void k(Tensor<float, 1, 1> X, Tensor<float, 1, 1> Y, Tensor<float, 1, 1> W, "
    "Tensor<float, 1, 1> V, Tensor<int, 1, 1> C, Tensor<int64_t, 1, 1> S) {\n"
    "alignas(128) extern __shared__ char array[]; void* shared_mem = array; "
    "const int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); "
    "const int b = blockIdx.x + gridDim.x * blockIdx.y; "
    "const int g = b * blockDim.x * blockDim.y * blockDim.z + t;\n";

static FshNvArgument vector(FshKernelBuilder *builder, const char *name, FshBufferRole role,
                            int64_t size)
{
    static const int64_t one = 1;
    const int64_t *shape = fsh_arena_copy(builder->arena, &size, sizeof size);
    if (!name)
        return (FshNvArgument){.kind = FSH_NV_WORK,
                               .rank = 1,
                               .shape = shape,
                               .is_zeroed = role == FSH_BUFFER_COUNTER};
    FshBuffer *buffer = fsh_buffer_new(builder, name, FSH_F32, FSH_GLOBAL, role, size);
    buffer->rank = 1;
    buffer->shape = shape;
    buffer->strides = &one;
    buffer->is_whole = true;
    return (FshNvArgument){.kind = FSH_NV_TENSOR, .buffer = buffer, .rank = 1, .shape = shape};
}

static void simulate(FshCudaOutcome *outcome, const FshProgram *program, const FshBuffer *x,
                     const FshBuffer *y, int cores)
{
    g_autoptr(FshGlobalMemory) memory = fsh_global_memory_new(program, NULL);
    for (int i = 0; i < INPUT_SIZE; i++)
        ((float *)fsh_global_bytes(memory, x))[i] = (float)i;
    if (!fsh_sim_run(program, memory, &(FshSimOptions){.checks = true, .threads = cores},
                     &outcome->fault, &outcome->error))
        return;
    outcome->values = "";
    for (int i = 0; i < y->size; i++)
        outcome->values = fsh_arena_printf(outcome->arena, "%s%s%.5g", outcome->values,
                                           i ? " " : "", ((float *)fsh_global_bytes(memory, y))[i]);
}

FshCudaOutcome *fsh_run_cuda_sample(FshCudaSample sample, int cores)
{
    FshArena *arena = fsh_arena_new();
    FshCudaOutcome *outcome = FSH_NEW(arena, FshCudaOutcome);
    outcome->arena = arena;
    FshKernelBuilder *builder = fsh_kernel_builder_new(arena);
    g_auto(GStrv) values = g_strsplit(sample.values ? sample.values : "0", " ", -1);
    FshNvArgument work = vector(builder, NULL, FSH_BUFFER_SCRATCH, sample.work_size);
    FshNvArgument arguments[] = {vector(builder, "X", FSH_BUFFER_INPUT, INPUT_SIZE),
                                 vector(builder, "Y", FSH_BUFFER_OUTPUT, g_strv_length(values)),
                                 work,
                                 work,
                                 work,
                                 vector(builder, NULL, FSH_BUFFER_COUNTER, SEMAPHORES)};
    FshNvKernel source = {.text = fsh_arena_printf(arena, "%s%s}\n", HEAD, sample.body),
                          .shared_bytes = sample.shared_bytes,
                          .index_dtype = FSH_I32,
                          .arguments = {arguments, G_N_ELEMENTS(arguments), 0}};
    for (int i = 0; i < 3; i++) {
        source.dims[FSH_BIDX + i] = sample.grid[i];
        source.dims[FSH_TIDX + i] = sample.block[i];
    }
    if (fsh_read_nv_kernel(builder, &source, &outcome->error))
        simulate(outcome, builder->program, arguments[0].buffer, arguments[1].buffer, cores);
    return outcome;
}

void fsh_cuda_outcome_free(FshCudaOutcome *outcome)
{
    g_clear_error(&outcome->error);
    fsh_arena_free(outcome->arena);
}

void fsh_assert_cuda_sample(FshCudaSample sample)
{
    for (int cores = 1; cores <= 3; cores += 2) {
        g_autoptr(FshCudaOutcome) outcome = fsh_run_cuda_sample(sample, cores);
        ck_assert_msg(!outcome->error, "%s, in %s", outcome->error ? outcome->error->message : "",
                      sample.body);
        ck_assert_msg(strcmp(outcome->values, sample.values) == 0, "%s, not %s, from %s",
                      outcome->values, sample.values, sample.body);
    }
}
