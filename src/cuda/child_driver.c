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

bool fsh_driver_released(FshChild *child, bool is_released)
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
        fsh_driver_released(child, FSH_DRIVER(child, cuDevicePrimaryCtxRelease, driver->device));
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
    return !module || fsh_driver_released(child, FSH_DRIVER(child, cuModuleUnload, module));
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
    return fsh_driver_released(child, FSH_DRIVER(child, cuMemFree, child->request.address));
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
