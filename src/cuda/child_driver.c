#include "cuda/child_driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/driver.h"

enum {
    OUT_OF_MEMORY = 2,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    INVALID_IMAGE = 200,
    NO_BINARY_FOR_GPU = 209,
    UNSUPPORTED_PTX_VERSION = 222,
    INVALID_SOURCE = 300,
    FIRST_KERNEL_FAULT = 700,
    LAST_KERNEL_FAULT = 719,
};

/* Of CUdevice_attribute. */
enum {
    MULTIPROCESSOR_COUNT = 16,
    L2_CACHE_SIZE = 38,
    MAX_THREADS_PER_MULTIPROCESSOR = 39,
    COMPUTE_CAPABILITY_MAJOR = 75,
    COMPUTE_CAPABILITY_MINOR = 76,
    COOPERATIVE_LAUNCH = 95,
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
};

static const struct {
    int result;
    const char *advice;
} advice[] = {
    {STUB_LIBRARY, "; take the toolkit's `stubs` folder off LD_LIBRARY_PATH"},
    {NO_DEVICE, "; `run sim` needs no GPU"},
    {UNSUPPORTED_PTX_VERSION, "; the driver is older than NVRTC, so update it, or set FSH_NVRTC to "
                              "the path of an older libnvrtc.so"},
};

static const FshSymbol symbols[] = {
#define SYMBOL(name, suffix, ...) {#name suffix, offsetof(FshDriver, name)},
    FSH_DRIVER_FUNCTIONS(SYMBOL){NULL, 0},
};

bool fsh_driver_check(FshChild *child, const char *call, int result)
{
    if (result == 0 || child->answer.outcome != FSH_ANSWER_DONE)
        return result == 0;
    FshDriver *driver = child->driver;
    const char *name = NULL;
    const char *text = NULL;
    const char *remedy = "";
    if (driver->cuGetErrorName(result, &name) != 0)
        name = "an error without a name";
    if (driver->cuGetErrorString(result, &text) != 0)
        text = "no description";
    for (size_t i = 0; i < sizeof advice / sizeof *advice; i++)
        if (advice[i].result == result)
            remedy = advice[i].advice;
    fsh_child_fail(child, "%s failed with %s (%d: %s)%s", call, name, result, text, remedy);

    /* Some errors last for the process, and then every call repeats them. */
    int lasting = driver->context ? driver->cuCtxSynchronize() : 0;
    if (lasting >= FIRST_KERNEL_FAULT && lasting <= LAST_KERNEL_FAULT)
        child->answer.outcome = FSH_ANSWER_FAULTED;
    else if (lasting != 0)
        child->answer.outcome = FSH_ANSWER_SPOILED;
    else if (result == OUT_OF_MEMORY)
        child->answer.outcome = FSH_ANSWER_NO_MEMORY;
    return false;
}

/* For calls that free something. If one fails, only the child's end will free it. */
static bool driver_released(FshChild *child, bool is_released)
{
    if (!is_released && child->answer.outcome != FSH_ANSWER_FAULTED)
        child->answer.outcome = FSH_ANSWER_SPOILED;
    return is_released;
}

static bool load_library(FshChild *child)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return fsh_child_fail(child,
                              "the CUDA driver is missing (%s). It comes with NVIDIA's GPU driver, "
                              "from nvidia.com/drivers or your system's packages. `run sim` needs "
                              "no GPU",
                              dlerror());
    FshDriver *driver = fsh_child_allocate(sizeof *driver);
    if (!fsh_child_look_up(child, library, symbols, driver)) {
        free(driver);
        return false;
    }
    driver->is_stand_in = dlsym(library, "softcudaVersion") != NULL;
    child->driver = driver;
    return true;
}

static bool describe_device(FshChild *child, FshDevice *device)
{
    int minor = 0;
    const struct {
        int attribute;
        int *value;
    } questions[] = {
        {MULTIPROCESSOR_COUNT, &device->sm_count},
        {L2_CACHE_SIZE, &device->l2_bytes},
        {MAX_THREADS_PER_MULTIPROCESSOR, &device->threads_per_sm},
        {COMPUTE_CAPABILITY_MAJOR, &device->capability},
        {COMPUTE_CAPABILITY_MINOR, &minor},
        {COOPERATIVE_LAUNCH, &device->can_cooperate},
        {MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &device->shared_bytes_per_block},
    };
    FshDriver *driver = child->driver;
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++)
        if (!FSH_DRIVER(child, cuDeviceGetAttribute, questions[i].value, questions[i].attribute,
                        driver->device))
            return false;
    device->capability = device->capability * 10 + minor;
    if (!FSH_DRIVER(child, cuDriverGetVersion, &device->driver_version) ||
        !FSH_DRIVER(child, cuDeviceGetName, device->name, sizeof device->name, driver->device))
        return false;
    device->is_stand_in = driver->is_stand_in;
    return true;
}

static bool open_context(FshChild *child)
{
    FshDriver *driver = child->driver;
    void *context = NULL;
    if (!FSH_DRIVER(child, cuDevicePrimaryCtxRetain, &context, driver->device))
        return false;
    if (!FSH_DRIVER(child, cuCtxSetCurrent, context)) {
        driver_released(child, FSH_DRIVER(child, cuDevicePrimaryCtxRelease, driver->device));
        return false;
    }
    driver->context = context;
    return true;
}

bool fsh_child_identify_device(FshChild *child)
{
    if (!child->driver && !load_library(child))
        return false;
    return FSH_DRIVER(child, cuInit, 0) &&
           FSH_DRIVER(child, cuDeviceGet, &child->driver->device, 0) &&
           describe_device(child, fsh_child_answer_payload(child, sizeof(FshDevice)));
}

bool fsh_child_open_device(FshChild *child)
{
    return fsh_child_identify_device(child) && open_context(child);
}

static bool unload_module(FshChild *child)
{
    void *module = child->driver->module;
    child->driver->module = NULL;
    return !module || driver_released(child, FSH_DRIVER(child, cuModuleUnload, module));
}

void fsh_child_close_device(FshChild *child)
{
    if (child->driver && child->driver->context && unload_module(child))
        FSH_DRIVER(child, cuDevicePrimaryCtxRelease, child->driver->device);
}

bool fsh_child_load(FshChild *child)
{
    if (!unload_module(child))
        return false;
    void *module = NULL;
    int result = NO_BINARY_FOR_GPU;
    size_t cubin_size = child->request.payload_bytes - child->request.number;
    if (cubin_size > 0) {
        /* An ELF file must be aligned. */
        void *cubin = fsh_child_allocate(cubin_size);
        memcpy(cubin, child->payload + child->request.number, cubin_size);
        result = child->driver->cuModuleLoadData(&module, cubin);
        free(cubin);
    }
    if (result == NO_BINARY_FOR_GPU || result == INVALID_IMAGE || result == INVALID_SOURCE)
        result = child->driver->cuModuleLoadData(&module, child->payload);
    if (!fsh_driver_check(child, "cuModuleLoadData", result))
        return false;
    child->driver->module = module;
    return true;
}

bool fsh_child_allocate_on_device(FshChild *child)
{
    return FSH_DRIVER(child, cuMemAlloc, &child->answer.number, child->request.number);
}

bool fsh_child_free_on_device(FshChild *child)
{
    return driver_released(child, FSH_DRIVER(child, cuMemFree, child->request.address));
}

bool fsh_child_upload(FshChild *child)
{
    return FSH_DRIVER(child, cuMemcpyHtoD, child->request.address, child->payload,
                      child->request.payload_bytes);
}

bool fsh_child_download(FshChild *child)
{
    size_t bytes = child->request.number;
    return FSH_DRIVER(child, cuMemcpyDtoH, fsh_child_answer_payload(child, bytes),
                      child->request.address, bytes);
}

/* In the child: launches kernels and times them. Everything goes on the default stream, and the
 * host waits only at the end, so that it stays ahead of the device. */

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
        is_done &= driver_released(child, FSH_DRIVER(child, cuEventDestroy, timers.events[i]));
    free(timers.events);
    return is_done;
}
