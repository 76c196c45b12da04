/* Each run stands between two CUDA events, after a fill that empties the L2 cache. The fill also
 * keeps the device busy while the host queues the run, so the times hold no launch latency. */
#include "cuda/timing.h"

#include "cuda/job.h"

enum { FIRST_RUNS = 3, LEAST_RUNS = 5, L2_FILLS = 4 };
static const double milliseconds_to_spend = 500;

FSH_DEFINE_ORDER(compare_floats, float, value, value)

static double quantile(const float *sorted, int count, double fraction)
{
    double position = fraction * (count - 1);
    int below = (int)position;
    int above = MIN(below + 1, count - 1);
    return sorted[below] + (position - below) * ((double)sorted[above] - sorted[below]);
}

FshTimes fsh_summarise_times(float *milliseconds, int count)
{
    qsort(milliseconds, count, sizeof *milliseconds, compare_floats);
    return (FshTimes){1e3 * quantile(milliseconds, count, 0.5),
                      1e3 * quantile(milliseconds, count, 0.1),
                      1e3 * quantile(milliseconds, count, 0.9)};
}

static int64_t least_traffic(FshArena *arena, const FshProgram *program)
{
    int64_t total = 0;
    FSH_EACH (buffer, program->buffers) {
        bool is_used_input =
            buffer->role == FSH_BUFFER_INPUT && fsh_buffer_tensor(program, buffer)->uses.count > 0;
        if (!is_used_input && buffer->role != FSH_BUFFER_OUTPUT)
            continue;
        int64_t bytes = fsh_dtype_bytes(buffer->dtype);
        FshAxisList axes = fsh_visible_axes(arena, fsh_buffer_tensor(program, buffer));
        FSH_EACH (axis, axes)
            bytes *= fsh_size(axis->extent);
        total += bytes;
    }
    return total;
}

static bool measure(FshJob *job, const GByteArray *steps, int runs, FshTimes *times, GError **error)
{
    g_autoptr(GBytes) answer = fsh_job_execute(job, steps, runs, error);
    if (!answer)
        return false;
    float *milliseconds =
        fsh_arena_copy(job->arena, g_bytes_get_data(answer, NULL), g_bytes_get_size(answer));
    *times = fsh_summarise_times(milliseconds, runs);
    return true;
}

static bool time_program(FshJob *job, FshJobStep empty_cache, FshTiming *timing, GError **error)
{
    g_autoptr(GByteArray) steps = g_byte_array_new();
    fsh_add_step(steps, empty_cache);
    fsh_add_step(steps, (FshJobStep){.kind = FSH_JOB_START});
    for (int i = 0; i < job->program->kernels.count; i++)
        fsh_add_launch(steps, job, i);
    fsh_add_step(steps, (FshJobStep){.kind = FSH_JOB_STOP});

    FshTimes first;
    if (!measure(job, steps, FIRST_RUNS, &first, error))
        return false;
    double affordable = MAX(1e3 * milliseconds_to_spend / MAX(first.median, 1), LEAST_RUNS);
    timing->runs = (int)MIN(affordable, timing->runs);
    /* The first series only brings the clocks up. */
    for (int series = 0; series < 2; series++)
        if (!measure(job, steps, timing->runs, &timing->program, error))
            return false;
    return true;
}

static bool time_copy(FshJob *job, FshJobStep empty_cache, FshTiming *timing, GError **error)
{
    FshJobStep copy = {FSH_JOB_COPY, .bytes = MAX(timing->bytes / 2, 1)};
    if (!fsh_job_allocate(job, copy.bytes, &copy.source, error) ||
        !fsh_job_allocate(job, copy.bytes, &copy.target, error))
        return false;
    g_autoptr(GByteArray) steps = g_byte_array_new();
    fsh_add_step(steps, empty_cache);
    fsh_add_step(steps, (FshJobStep){.kind = FSH_JOB_START});
    fsh_add_step(steps, copy);
    fsh_add_step(steps, (FshJobStep){.kind = FSH_JOB_STOP});
    return measure(job, steps, timing->runs, &timing->copy, error);
}

static bool time_job(FshArena *arena, FshJob *job, FshTiming *timing, GError **error)
{
    timing->device = *job->device;
    timing->kernels =
        fsh_arena_copy(arena, job->facts, sizeof *job->facts * job->program->kernels.count);
    FshJobStep empty_cache = {FSH_JOB_FILL,
                              .bytes = MAX(L2_FILLS * (int64_t)job->device->l2_bytes, 1)};
    return fsh_job_allocate(job, empty_cache.bytes, &empty_cache.target, error) &&
           time_program(job, empty_cache, timing, error) &&
           time_copy(job, empty_cache, timing, error);
}

const FshTiming *fsh_gpu_time(FshArena *arena, FshGpu *gpu, const FshProgram *program,
                              const FshGlobalMemory *memory, int most_runs, GError **error)
{
    FshTiming *timing = FSH_NEW(arena, FshTiming);
    timing->runs = most_runs;
    timing->bytes = least_traffic(arena, program);
    FshJob job = {0};
    bool is_timed =
        fsh_job_begin(&job, gpu, program, memory, error) && time_job(arena, &job, timing, error);
    return fsh_job_end(&job, is_timed, error) ? timing : NULL;
}
