/* Puts a program's buffers on the device, checks its kernels against the device, and runs them. */
#include "cuda/job.h"

#include "kernel/effects.h"
#include "kernel/walk.h"

enum { TRANSFER_BYTES = 16 << 20, NAN_BYTE = 0xff };

static bool is_global(const FshBuffer *buffer)
{
    return buffer->memory == FSH_GLOBAL && buffer->role != FSH_BUFFER_PARAMETER;
}

void fsh_add_step(GByteArray *steps, FshJobStep step)
{
    g_byte_array_append(steps, (const guint8 *)&step, sizeof step);
}

static void add_fill(GByteArray *steps, uint64_t address, uint64_t bytes, int value)
{
    if (bytes > 0)
        fsh_add_step(
            steps, (FshJobStep){FSH_JOB_FILL, .target = address, .source = value, .bytes = bytes});
}

/* The compiler may read the last elements of shared memory as one whole vector of 16 bytes. */
static FshJobStep launch_step(const FshKernel *kernel, uint64_t function)
{
    FshJobStep step = {kernel->is_cooperative ? FSH_JOB_LAUNCH_COOPERATIVE : FSH_JOB_LAUNCH,
                       .argument_count = kernel->globals.count + kernel->arguments.count,
                       .target = function, .bytes = (kernel->shared_bytes + 15) / 16 * 16};
    for (int i = 0; i < 3; i++) {
        step.grid[i] = kernel->dims[FSH_BIDX + i];
        step.block[i] = kernel->dims[FSH_TIDX + i];
    }
    return step;
}

void fsh_add_launch(GByteArray *steps, const FshJob *job, int index)
{
    const FshKernel *kernel = job->program->kernels.items[index];
    FSH_EACH (buffer, kernel->globals)
        if (buffer->role == FSH_BUFFER_COUNTER)
            add_fill(steps, job->addresses[buffer->id], fsh_buffer_bytes(buffer), 0);
    fsh_add_step(steps, launch_step(kernel, job->functions[index]));
    FSH_EACH (buffer, kernel->globals)
        g_byte_array_append(steps, (const guint8 *)&job->addresses[buffer->id], sizeof(uint64_t));
    FSH_EACH (argument, kernel->arguments) {
        _Alignas(uint64_t) guint8 slot[sizeof(uint64_t)] = {0};
        fsh_value_store(fsh_value_cast(argument->argument_value, argument->dtype), slot);
        g_byte_array_append(steps, slot, sizeof slot);
    }
}

/* A launch reserves local memory for every thread that the device can hold, however few it has. */
static void blame_local_memory(const FshJob *job, GError **error)
{
    int bytes = 0;
    for (int i = 0; i < job->program->kernels.count; i++)
        bytes = MAX(bytes, job->facts[i].local_bytes);
    if (bytes > 0)
        g_prefix_error(
            error,
            "a thread needs %d bytes of local memory, which the driver reserves for each "
            "of the %d threads that %s can hold; inline more, or use `auto`: ",
            bytes, job->device->sm_count * job->device->threads_per_sm, job->device->name);
}

GBytes *fsh_job_execute(FshJob *job, const GByteArray *steps, int repetitions, GError **error)
{
    FshRequest request = {
        .kind = FSH_ASK_EXECUTE, .number = repetitions, .payload_bytes = steps->len};
    GBytes *times = fsh_channel_ask(job->channel, request, steps->data, NULL, error);
    if (job->channel->outcome == FSH_ANSWER_NO_MEMORY)
        blame_local_memory(job, error);
    return times;
}

static bool check_residency(const FshJob *job, const FshKernel *kernel, const FshKernelFacts *facts,
                            GError **error)
{
    const int64_t *dims = kernel->dims;
    int64_t threads = dims[FSH_TIDX] * dims[FSH_TIDY] * dims[FSH_TIDZ];
    if (threads > facts->most_threads)
        return fsh_fail(error, FSH_ERROR_LAUNCH,
                        "%s has %" PRId64 " threads in a block, but at %d registers each %s "
                        "holds %d; use fewer threads, or inline more",
                        kernel->name, threads, facts->registers, job->device->name,
                        facts->most_threads);
    int64_t blocks = dims[FSH_BIDX] * dims[FSH_BIDY] * dims[FSH_BIDZ];
    int64_t resident =
        job->device->can_cooperate ? (int64_t)facts->blocks_per_sm * job->device->sm_count : 0;
    if (kernel->is_cooperative && blocks > resident)
        return fsh_fail(error, FSH_ERROR_LAUNCH,
                        "the %" PRId64 " blocks of %s wait for each other, but %s can run only "
                        "%" PRId64 " of them together; use fewer blocks, or cut the fusion with "
                        "`segment`",
                        blocks, kernel->name, job->device->name, resident);
    return true;
}

static bool prepare_kernel(FshJob *job, int index, GError **error)
{
    const FshKernel *kernel = job->program->kernels.items[index];
    const FshDevice *device = job->device;
    if (kernel->shared_bytes > device->shared_bytes_per_block)
        return fsh_fail(error, FSH_ERROR_LAUNCH,
                        "%s needs %" PRId64 " bytes of shared memory, but %s gives a block %d; "
                        "`set arch sm_%d` and `smem` show what to shrink",
                        kernel->name, kernel->shared_bytes, device->name,
                        device->shared_bytes_per_block, device->capability);

    g_autoptr(GByteArray) payload = g_byte_array_new();
    fsh_add_step(payload, launch_step(kernel, 0));
    g_byte_array_append(payload, (const guint8 *)kernel->name, strlen(kernel->name));
    FshRequest request = {.kind = FSH_ASK_PREPARE, .payload_bytes = payload->len};
    g_autoptr(GBytes) answer =
        fsh_channel_ask(job->channel, request, payload->data, &job->functions[index], error);
    if (!answer)
        return false;
    job->facts[index] = *(const FshKernelFacts *)g_bytes_get_data(answer, NULL);
    return check_residency(job, kernel, &job->facts[index], error);
}

bool fsh_job_allocate(FshJob *job, uint64_t bytes, uint64_t *address, GError **error)
{
    /* The driver refuses to allocate nothing. */
    FshRequest request = {.kind = FSH_ASK_ALLOCATE, .number = MAX(bytes, 1)};
    if (!fsh_channel_tell(job->channel, request, NULL, address, error))
        return false;
    FSH_PUSH(job->arena, job->allocations, *address);
    return true;
}

static bool allocate_buffers(FshJob *job, GError **error)
{
    FshBufferList buffers = job->program->buffers;
    uint64_t *bytes = FSH_NEW_ARRAY(job->arena, uint64_t, buffers.count);
    FSH_EACH (buffer, buffers)
        bytes[fsh_root_buffer(buffer)->id] =
            MAX(bytes[fsh_root_buffer(buffer)->id], (uint64_t)fsh_buffer_bytes(buffer));
    FSH_EACH (buffer, buffers) {
        if (!is_global(buffer) || buffer->storage)
            continue;
        uint64_t lead = fsh_root_buffer(buffer)->lead;
        if (!fsh_job_allocate(job, lead + bytes[buffer->id], &job->addresses[buffer->id], error)) {
            g_prefix_error(error, "allocating %" PRIu64 " bytes for %s: ", bytes[buffer->id],
                           buffer->name);
            return false;
        }
        job->addresses[buffer->id] += lead;
    }
    FSH_EACH (buffer, buffers)
        job->addresses[buffer->id] = job->addresses[fsh_root_buffer(buffer)->id];
    return true;
}

static bool transfer(FshJob *job, FshRequestKind kind, const FshGlobalMemory *memory,
                     const FshBuffer *buffer, GError **error)
{
    char *host = fsh_global_bytes(memory, buffer);
    uint64_t total = fsh_buffer_bytes(buffer);
    for (uint64_t done = 0; done < total; done += TRANSFER_BYTES) {
        uint64_t bytes = MIN(total - done, TRANSFER_BYTES);
        FshRequest request = {kind, bytes, job->addresses[buffer->id] + done,
                              .payload_bytes = kind == FSH_ASK_UPLOAD ? bytes : 0};
        g_autoptr(GBytes) answer = fsh_channel_ask(job->channel, request, host + done, NULL, error);
        if (!answer) {
            g_prefix_error(error, "copying %s: ", buffer->name);
            return false;
        }
        if (kind == FSH_ASK_DOWNLOAD)
            memcpy(host + done, g_bytes_get_data(answer, NULL), bytes);
    }
    return true;
}

/* What is not an input starts as NaN, or an earlier run's result could pass for this one's. */
static bool initialise_buffers(FshJob *job, const FshGlobalMemory *memory, GError **error)
{
    g_autoptr(GByteArray) fills = g_byte_array_new();
    FSH_EACH (buffer, job->program->buffers) {
        if (!is_global(buffer) || buffer->storage)
            continue;
        if (buffer->role != FSH_BUFFER_INPUT)
            add_fill(fills, job->addresses[buffer->id], fsh_buffer_bytes(buffer), NAN_BYTE);
        else if (!transfer(job, FSH_ASK_UPLOAD, memory, buffer, error))
            return false;
    }
    g_autoptr(GBytes) answer = fsh_job_execute(job, fills, 1, error);
    return answer != NULL;
}

static bool is_too_new(const FshStmt *stmt, const void *device)
{
    return fsh_effects(stmt).least_capability > ((const FshDevice *)device)->capability;
}

/* `set arch` may name a newer device than this one. */
static bool check_instructions(const FshProgram *program, const FshDevice *device, GError **error)
{
    FSH_EACH (kernel, program->kernels)
        FSH_EACH (stmt, kernel->body)
            if (fsh_stmt_contains(stmt, is_too_new, device))
                return fsh_fail(error, FSH_ERROR_LAUNCH,
                                "%s uses cp.async or mma.sync, which need sm_80, and %s is sm_%d; "
                                "`set arch sm_75` before scheduling does without them",
                                kernel->name, device->name, device->capability);
    return true;
}

bool fsh_job_begin(FshJob *job, FshGpu *gpu, const FshProgram *program,
                   const FshGlobalMemory *memory, GError **error)
{
    job->arena = fsh_arena_new();
    job->device = fsh_gpu_device(gpu, error);
    if (!job->device || !check_instructions(program, job->device, error))
        return false;
    job->channel = fsh_gpu_load(gpu, program, error);
    if (!job->channel)
        return false;
    job->generation = job->channel->generation;
    job->program = program;
    job->addresses = FSH_NEW_ARRAY(job->arena, uint64_t, program->buffers.count);
    job->functions = FSH_NEW_ARRAY(job->arena, uint64_t, program->kernels.count);
    job->facts = FSH_NEW_ARRAY(job->arena, FshKernelFacts, program->kernels.count);
    for (int i = 0; i < program->kernels.count; i++)
        if (!prepare_kernel(job, i, error))
            return false;
    return allocate_buffers(job, error) && initialise_buffers(job, memory, error);
}

bool fsh_job_end(FshJob *job, bool has_succeeded, GError **error)
{
    FSH_EACH (address, job->allocations) {
        FshRequest request = {.kind = FSH_ASK_FREE, .address = address};
        if (job->generation == job->channel->generation &&
            !fsh_channel_tell(job->channel, request, NULL, NULL, has_succeeded ? error : NULL))
            has_succeeded = false;
    }
    fsh_arena_free(job->arena);
    return has_succeeded;
}

static bool run_kernel(FshJob *job, int index, GError **error)
{
    g_autoptr(GByteArray) steps = g_byte_array_new();
    fsh_add_launch(steps, job, index);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) answer = fsh_job_execute(job, steps, 1, &cause);
    if (answer)
        return true;
    if (cause->code == FSH_ERROR_FAULT)
        return fsh_fail(
            error, FSH_ERROR_FAULT,
            "%s faulted on %s: %s. `run sim` names the thread, the element and the line",
            job->program->kernels.items[index]->name, job->device->name, cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool run_job(FshJob *job, FshGlobalMemory *memory, GError **error)
{
    for (int i = 0; i < job->program->kernels.count; i++)
        if (!run_kernel(job, i, error))
            return false;
    return !FSH_ANY(
        buffer, job->program->buffers,
        is_global(buffer) &&
            (buffer->role == FSH_BUFFER_OUTPUT || buffer->role == FSH_BUFFER_INTERMEDIATE) &&
            !transfer(job, FSH_ASK_DOWNLOAD, memory, buffer, error));
}

bool fsh_gpu_run(FshGpu *gpu, const FshProgram *program, FshGlobalMemory *memory, GError **error)
{
    FshJob job = {0};
    bool has_run = fsh_job_begin(&job, gpu, program, memory, error) && run_job(&job, memory, error);
    return fsh_job_end(&job, has_run, error);
}
