#include "cuda/child_launch.h"

#include <stdlib.h>

#include "cuda/driver.h"

/* Of CUfunction_attribute. */
enum { MAX_THREADS = 0, LOCAL_BYTES = 3, REGISTERS = 4, MAX_DYNAMIC_SHARED_BYTES = 8 };
enum { SHARED_BYTES_WITHOUT_OPT_IN = 48 * 1024 };

typedef struct {
    void **events; /* start, stop, start, ... */
    size_t created;
    size_t recorded;
} Timers;

bool fsh_child_prepare(FshChild *child)
{
    const FshJobStep *step = (const FshJobStep *)child->payload;
    const char *name = (const char *)(step + 1);
    void *function = NULL;
    if (!FSH_DRIVER(child, cuModuleGetFunction, &function, child->driver->module, name))
        return false;
    child->answer.number = (uintptr_t)function;
    if (step->bytes > SHARED_BYTES_WITHOUT_OPT_IN &&
        !FSH_DRIVER(child, cuFuncSetAttribute, function, MAX_DYNAMIC_SHARED_BYTES,
                    (int)step->bytes))
        return false;

    FshKernelFacts *facts = fsh_child_answer_payload(child, sizeof *facts);
    int threads = (int)(step->block[0] * step->block[1] * step->block[2]);
    return FSH_DRIVER(child, cuFuncGetAttribute, &facts->registers, REGISTERS, function) &&
           FSH_DRIVER(child, cuFuncGetAttribute, &facts->local_bytes, LOCAL_BYTES, function) &&
           FSH_DRIVER(child, cuFuncGetAttribute, &facts->most_threads, MAX_THREADS, function) &&
           (threads > facts->most_threads ||
            FSH_DRIVER(child, cuOccupancyMaxActiveBlocksPerMultiprocessor, &facts->blocks_per_sm,
                       function, threads, step->bytes));
}

static uint64_t *arguments_of(FshJobStep *step)
{
    return (uint64_t *)(step + 1);
}

/* The step after `step`, the first if that is NULL, or NULL after the last. */
static FshJobStep *next_step(const FshChild *child, FshJobStep *step)
{
    char *next = step ? (char *)(arguments_of(step) + step->argument_count) : child->payload;
    return next < child->payload + child->request.payload_bytes ? (FshJobStep *)next : NULL;
}

static bool launch(FshChild *child, FshJobStep *step)
{
    void **arguments = fsh_child_allocate(sizeof *arguments * step->argument_count);
    for (uint32_t i = 0; i < step->argument_count; i++)
        arguments[i] = &arguments_of(step)[i];
    void *function = (void *)(uintptr_t)step->target;
    const uint32_t *grid = step->grid;
    const uint32_t *block = step->block;
    bool is_launched =
        step->kind == FSH_JOB_LAUNCH
            ? FSH_DRIVER(child, cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0],
                         block[1], block[2], (unsigned)step->bytes, NULL, arguments, NULL)
            : FSH_DRIVER(child, cuLaunchCooperativeKernel, function, grid[0], grid[1], grid[2],
                         block[0], block[1], block[2], (unsigned)step->bytes, NULL, arguments);
    free(arguments);
    return is_launched;
}

static bool take_step(FshChild *child, FshJobStep *step, Timers *timers)
{
    switch (step->kind) {
    case FSH_JOB_FILL:
        return FSH_DRIVER(child, cuMemsetD8Async, step->target, (unsigned char)step->source,
                          step->bytes, NULL);
    case FSH_JOB_COPY:
        return FSH_DRIVER(child, cuMemcpyDtoDAsync, step->target, step->source, step->bytes, NULL);
    case FSH_JOB_START:
    case FSH_JOB_STOP:
        return FSH_DRIVER(child, cuEventRecord, timers->events[timers->recorded++], NULL);
    default:
        return launch(child, step);
    }
}

static bool execute(FshChild *child, Timers *timers, size_t timer_count)
{
    for (; timers->created < 2 * timer_count; timers->created++)
        if (!FSH_DRIVER(child, cuEventCreate, &timers->events[timers->created], 0))
            return false;
    for (uint64_t turn = 0; turn < child->request.number; turn++)
        for (FshJobStep *step = next_step(child, NULL); step; step = next_step(child, step))
            if (!take_step(child, step, timers))
                return false;
    if (!fsh_driver_check(child, "cuCtxSynchronize", child->driver->cuCtxSynchronize()))
        return false;

    float *times = fsh_child_answer_payload(child, sizeof *times * timer_count);
    for (size_t i = 0; i < timer_count; i++)
        if (!FSH_DRIVER(child, cuEventElapsedTime, &times[i], timers->events[2 * i],
                        timers->events[2 * i + 1]))
            return false;
    return true;
}

bool fsh_child_execute(FshChild *child)
{
    size_t timer_count = 0;
    for (FshJobStep *step = next_step(child, NULL); step; step = next_step(child, step))
        timer_count += step->kind == FSH_JOB_STOP ? child->request.number : 0;
    Timers timers = {.events = fsh_child_allocate(sizeof(void *) * 2 * timer_count)};
    bool is_done = execute(child, &timers, timer_count);
    for (size_t i = 0; i < timers.created; i++)
        is_done &= fsh_driver_released(child, FSH_DRIVER(child, cuEventDestroy, timers.events[i]));
    free(timers.events);
    return is_done;
}
