// Initialisation, devices, contexts, streams, events, error texts and symbol lookup.
#include <dlfcn.h>

#include <mutex>

#include "driver.h"

// Never destroyed, so that exit handlers can still call the driver.
Driver &driver = *new Driver;

namespace
{

std::recursive_mutex lock;
thread_local struct {
    CUcontext items[64];
    int depth;
} stack;

void *symbol(const std::string &name)
{
    static void *self = [] {
        Dl_info info;
        dladdr(&lock, &info);
        return dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    }();
    void *found = name.rfind("cu", 0) == 0 ? dlsym(self, name.c_str()) : nullptr;
    if (!found)
        dlerror();
    return found;
}

const char *errorName(CUresult code)
{
    switch (code) {
#define E(name)                                                                                    \
    case CUDA_ERROR_##name:                                                                        \
        return "CUDA_ERROR_" #name;
        // clang-format off
        E(INVALID_VALUE) E(OUT_OF_MEMORY) E(NOT_INITIALIZED) E(DEINITIALIZED) E(STUB_LIBRARY)
        E(DEVICE_UNAVAILABLE) E(NO_DEVICE) E(INVALID_DEVICE) E(INVALID_IMAGE) E(INVALID_CONTEXT)
        E(NO_BINARY_FOR_GPU) E(ECC_UNCORRECTABLE) E(UNSUPPORTED_LIMIT) E(CONTEXT_ALREADY_IN_USE)
        E(INVALID_PTX) E(JIT_COMPILER_NOT_FOUND) E(UNSUPPORTED_PTX_VERSION)
        E(JIT_COMPILATION_DISABLED) E(INVALID_SOURCE) E(FILE_NOT_FOUND) E(OPERATING_SYSTEM)
        E(INVALID_HANDLE) E(ILLEGAL_STATE) E(NOT_FOUND) E(NOT_READY) E(ILLEGAL_ADDRESS)
        E(LAUNCH_OUT_OF_RESOURCES) E(LAUNCH_TIMEOUT) E(PRIMARY_CONTEXT_ACTIVE)
        E(CONTEXT_IS_DESTROYED) E(ASSERT) E(HARDWARE_STACK_ERROR) E(ILLEGAL_INSTRUCTION)
        E(MISALIGNED_ADDRESS) E(INVALID_ADDRESS_SPACE) E(INVALID_PC) E(LAUNCH_FAILED)
        E(COOPERATIVE_LAUNCH_TOO_LARGE) E(NOT_PERMITTED) E(NOT_SUPPORTED) E(SYSTEM_NOT_READY)
        E(SYSTEM_DRIVER_MISMATCH) E(TIMEOUT) E(UNKNOWN)
        // clang-format on
#undef E
                                                        case CUDA_SUCCESS : return "CUDA_SUCCESS";
    default:
        return nullptr;
    }
}

void inject(Text function)
{
    function = function.substr(0, function.find('_'));
    CUresult code = CUDA_SUCCESS;
    for (Injection &i : config().injections)
        if (i.function == function && (++i.calls == i.nth || !i.nth))
            code = i.code;
    if (code)
        fail(code, "injected by SOFTCUDA_FAIL");
}

void checkDevice(CUdevice device)
{
    require(device >= 0 && device < config().count, "no such device", CUDA_ERROR_INVALID_DEVICE);
}

CUctx_st &context(CUcontext wanted)
{
    return handle(driver.contexts, wanted, CUDA_ERROR_INVALID_CONTEXT);
}

CUctx_st &primaryContext(CUdevice device)
{
    checkDevice(device);
    for (CUctx_st &c : driver.contexts)
        if (c.primary && c.device == device)
            return c;
    return driver.contexts.emplace_back(CUctx_st{device, true, false, 0});
}

void push(CUcontext c)
{
    require(stack.depth < int(std::size(stack.items)), "context stack too deep",
            CUDA_ERROR_OUT_OF_MEMORY);
    stack.items[stack.depth++] = c;
}

// After a fault nothing can be freed, so nothing counts as leaked.
void logLeaks(CUcontext c)
{
    if (!config().log || driver.stickyFault)
        return;
    for (auto *all : {&memory.slots, &memory.pinned})
        for (const Allocation &a : *all)
            if (a.owner == c)
                logLine(format("leak: %lu bytes at 0x%lx", a.size, a.address));
}

[[gnu::destructor]] void logLeaksAtExit()
{
    for (CUctx_st &c : driver.contexts)
        logLeaks(&c);
}

void reset(CUctx_st &c)
{
    logLeaks(&c);
    memory.releaseAll(&c);
    for (CUmod_st &m : driver.modules)
        if (m.context == &c)
            memory.releaseAll(&m.program);
    auto owned = [&](const auto &item) { return item.context == &c; };
    driver.modules.remove_if(owned), driver.streams.remove_if(owned),
        driver.events.remove_if(owned);
    c.alive = false;
}

void createContext(CUcontext *result, CUdevice device)
{
    checkDevice(device), out(result);
    push(*result = &driver.contexts.emplace_back(CUctx_st{device, false, true, 0}));
}

int attribute(CUdevice_attribute which)
{
    const Config &c = config();
    switch (which) {
#define A(name) case CU_DEVICE_ATTRIBUTE_##name
        A(COMPUTE_CAPABILITY_MAJOR) : return c.capability / 10;
        A(COMPUTE_CAPABILITY_MINOR) : return c.capability % 10;
        A(MULTIPROCESSOR_COUNT) : return c.sms;
        A(MAX_THREADS_PER_MULTIPROCESSOR) : return c.threadsPerSm;
        A(MAX_BLOCKS_PER_MULTIPROCESSOR) : return c.blocksPerSm;
        A(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) : return c.sharedPerBlock;
        A(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) : return c.sharedPerBlock + 1024;
        A(MAX_SHARED_MEMORY_PER_BLOCK) : return 48 << 10;
        A(MAX_THREADS_PER_BLOCK)
            : A(MAX_BLOCK_DIM_X)
            : A(MAX_BLOCK_DIM_Y) : A(RESERVED_SHARED_MEMORY_PER_BLOCK) : return 1024;
        A(MAX_BLOCK_DIM_Z) : return 64;
        A(MAX_GRID_DIM_X) : A(MAX_PITCH) : return INT32_MAX;
        A(MAX_GRID_DIM_Y) : A(MAX_GRID_DIM_Z) : return 65535;
        A(TOTAL_CONSTANT_MEMORY)
            : A(MAX_REGISTERS_PER_BLOCK) : A(MAX_REGISTERS_PER_MULTIPROCESSOR) : return 65536;
        A(WARP_SIZE) : return 32;
        A(CLOCK_RATE) : return 1980000;
        A(MEMORY_CLOCK_RATE) : return 2619000;
        A(GLOBAL_MEMORY_BUS_WIDTH) : return 5120;
        A(L2_CACHE_SIZE) : return 50 << 20;
        A(TEXTURE_ALIGNMENT) : return 512;
        A(ASYNC_ENGINE_COUNT) : return 3;
        A(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) : return 2;
        A(COOPERATIVE_LAUNCH)
            : A(UNIFIED_ADDRESSING)
            : A(CONCURRENT_KERNELS)
            : A(ECC_ENABLED)
            : A(CAN_MAP_HOST_MEMORY)
            : A(GLOBAL_L1_CACHE_SUPPORTED)
            : A(LOCAL_L1_CACHE_SUPPORTED) : A(COMPUTE_PREEMPTION_SUPPORTED) : return 1;
#undef A
    default:
        return require(which > 0 && which < CU_DEVICE_ATTRIBUTE_MAX, "no such attribute"), 0;
    }
}

void elapsed(float *milliseconds, CUevent start, CUevent end)
{
    for (CUevent e : {start, end})
        require(handle(driver.events, e).time && !(e->flags & CU_EVENT_DISABLE_TIMING),
                "event not recorded or not timed", CUDA_ERROR_INVALID_HANDLE);
    out(milliseconds) = (end->time - start->time) * 1e3;
}

void *procedure(const char *name, int version)
{
    require(name && version <= config().driver, "no name, or a version newer than the driver");
    std::string base = name;
    if (base == "cuCtxCreate")
        return symbol(base + (version >= 12050 ? "_v4" : version >= 11040 ? "_v3" : "_v2"));
    int since = base == "cuCtxSynchronize" || base == "cuCtxGetDevice" ? 13000
                : base == "cuGetProcAddress"                           ? 12000
                                                                       : 0;
    if (base.find('_') != base.npos)
        return nullptr;
    void *newer = version >= since ? symbol(base + "_v2") : nullptr;
    return newer ? newer : symbol(base);
}

} // namespace

void logLine(const std::string &line)
{
    if (FILE *log = config().log)
        fprintf(log, "softcuda: %s\n", line.c_str()), fflush(log);
}

void report(const std::string &line)
{
    if (config().log != stderr)
        fprintf(stderr, "softcuda: %s\n", line.c_str());
    logLine(line);
}

CUcontext currentContext()
{
    require(stack.depth, "no current context", CUDA_ERROR_INVALID_CONTEXT);
    CUcontext c = stack.items[stack.depth - 1];
    require(c->alive, "the current context was destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return c;
}

void checkStream(CUstream stream)
{
    if (stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD)
        handle(driver.streams, stream);
}

CUresult enter(const char *function, Needs needs, void (*body)(void *), void *closure)
{
    std::lock_guard guard(lock);
    try {
        inject(function);
        if (needs >= Init)
            require(driver.initialised, "cuInit has not succeeded", CUDA_ERROR_NOT_INITIALIZED);
        if (needs >= Context)
            currentContext();
        if (needs >= Synchronised)
            driver.stickyFault = driver.pendingFault;
        if (needs >= NoFault)
            require(!driver.stickyFault, "an earlier kernel failed", driver.stickyFault);
        body(closure);
        return CUDA_SUCCESS;
    } catch (const Error &e) {
        const char *name = errorName(e.code);
        logLine(format("%s: %s: %s", function, name ? name : "error", e.message.c_str()));
        return e.code;
    } catch (const std::bad_alloc &) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
}

// Lets a program tell this library from a real driver.
EXPORT const int softcudaVersion = 1;

CUresult cuGetExportTable(const void **table, const CUuuid *)
{
    if (table)
        *table = nullptr;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuInit(unsigned flags)
{
    // NVRTC calls this to reach the driver's disk cache. That must not hide a program's missing
    // cuInit or count as its call.
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libnvrtc"))
        return CUDA_ERROR_NOT_SUPPORTED;
    ENTER(Nothing, {
        Config &c = config();
        for (const Injection &i : c.injections)
            if (!symbol(i.function) && !symbol(i.function + "_v2"))
                c.problem = "SOFTCUDA_FAIL: no function " + i.function;
        if (!c.problem.empty())
            report(c.problem);
        require(c.problem.empty() && !flags, "bad flags or environment");
        require(c.count, "no device", CUDA_ERROR_NO_DEVICE);
        driver.initialised = true;
    });
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(Nothing, { out(version) = config().driver; });
}

CUresult cuGetErrorName(CUresult code, const char **name)
{
    ENTER(Nothing, { require(out(name) = errorName(code), "unknown error code"); });
}

CUresult cuGetErrorString(CUresult code, const char **text)
{
    ENTER(Nothing, {
        require(out(text) = errorName(code), "unknown error code");
        static char words[CUDA_ERROR_UNKNOWN + 1][40] = {"no error"};
        if (char *to = words[code]; !*to)
            for (const char *from = *text + strlen("CUDA_ERROR_"); *from; from++)
                *to++ = *from == '_' ? ' ' : *from | 32;
        *text = words[code];
    });
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t,
                          CUdriverProcAddressQueryResult *status)
{
    ENTER(Nothing, {
        out(function) = procedure(name, version);
        if (status)
            *status =
                *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    });
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(Init, { out(count) = config().count; });
}
CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER(Init, { checkDevice(ordinal), out(device) = ordinal; });
}
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    ENTER(Init, { checkDevice(device), out(bytes) = config().memory; });
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    ENTER(Init, {
        checkDevice(device), require(name && length > 0, "no room for the name");
        snprintf(name, length, "%s", config().name.c_str());
    });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device)
{
    ENTER(Init, { checkDevice(device), out(value) = attribute(which); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *result, CUdevice device)
{
    ENTER(NoFault, {
        CUctx_st &c = primaryContext(device);
        out(result) = &c, c.retains++, c.alive = true;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(Init, {
        CUctx_st &c = primaryContext(device);
        require(c.retains, "the primary context is not retained", CUDA_ERROR_INVALID_CONTEXT);
        if (!--c.retains)
            reset(c);
    });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER(Init, { reset(primaryContext(device)); });
}

CUresult cuCtxCreate(CUcontext *result, CUctxCreateParams *, unsigned, CUdevice device)
{
    ENTER(NoFault, { createContext(result, device); });
}
EXPORT CUresult cuCtxCreate_v2(CUcontext *result, unsigned, CUdevice device)
{
    ENTER(NoFault, { createContext(result, device); });
}
EXPORT CUresult cuCtxCreate_v3(CUcontext *result, CUexecAffinityParam *, int, unsigned,
                               CUdevice device)
{
    ENTER(NoFault, { createContext(result, device); });
}

CUresult cuCtxDestroy(CUcontext c)
{
    ENTER(Init, {
        require(c, "null context");
        require(context(c).alive && !c->primary, "destroyed or primary context",
                CUDA_ERROR_INVALID_CONTEXT);
        reset(*c);
        if (stack.depth && stack.items[stack.depth - 1] == c)
            stack.depth--;
    });
}

CUresult cuCtxSetCurrent(CUcontext c)
{
    ENTER(Init, {
        if (c)
            context(c);
        if (stack.depth)
            stack.depth--;
        if (c)
            push(c);
    });
}

CUresult cuCtxGetCurrent(CUcontext *c)
{
    ENTER(Init, { out(c) = stack.depth ? stack.items[stack.depth - 1] : nullptr; });
}
CUresult cuCtxPushCurrent(CUcontext c)
{
    ENTER(Init, { push(&context(c)); });
}

CUresult cuCtxPopCurrent(CUcontext *c)
{
    ENTER(Init, {
        require(stack.depth, "no current context", CUDA_ERROR_INVALID_CONTEXT);
        stack.depth--;
        if (c)
            *c = stack.items[stack.depth];
    });
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER(Init, { out(device) = currentContext()->device; });
}
CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext c)
{
    ENTER(Init, { out(device) = context(c ? c : currentContext()).device; });
}
CUresult cuCtxSynchronize()
{
    ENTER(Synchronised, {});
}

CUresult cuCtxSynchronize_v2(CUcontext c)
{
    ENTER(Init, {
        context(c ? c : currentContext());
        driver.stickyFault = driver.pendingFault;
        require(!driver.stickyFault, "an earlier kernel failed", driver.stickyFault);
    });
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(Context, {
        require(stream && flags <= CU_STREAM_NON_BLOCKING, "null result pointer or bad flags");
        *stream = &driver.streams.emplace_back(CUstream_st{currentContext()});
    });
}

CUresult cuStreamDestroy(CUstream stream)
{
    ENTER(NoFault, { destroy(driver.streams, stream); });
}
CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(Synchronised, { checkStream(stream); });
}
CUresult cuStreamQuery(CUstream stream)
{
    ENTER(Synchronised, { checkStream(stream); });
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent e, unsigned)
{
    ENTER(Context, { checkStream(stream), handle(driver.events, e); });
}

CUresult cuEventCreate(CUevent *e, unsigned flags)
{
    ENTER(Context, {
        require(e && flags < 8, "null result pointer or bad flags");
        *e = &driver.events.emplace_back(CUevent_st{currentContext(), flags, 0});
    });
}

CUresult cuEventDestroy(CUevent e)
{
    ENTER(NoFault, { destroy(driver.events, e); });
}
CUresult cuEventRecord(CUevent e, CUstream stream)
{
    ENTER(Context, { checkStream(stream), handle(driver.events, e).time = seconds(); });
}
CUresult cuEventSynchronize(CUevent e)
{
    ENTER(Synchronised, { handle(driver.events, e); });
}
CUresult cuEventQuery(CUevent e)
{
    ENTER(Synchronised, { handle(driver.events, e); });
}
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end)
{
    ENTER(Synchronised, { elapsed(ms, start, end); });
}

// The plain names that cuda.h hides behind macros. These behave like their successors.
#define OLD_NAME(name, parameters)                                                                 \
    EXPORT CUresult old_##name parameters __asm__(#name);                                          \
    CUresult old_##name parameters
OLD_NAME(cuEventElapsedTime, (float *ms, CUevent start, CUevent end))
{
    return cuEventElapsedTime(ms, start, end);
}
OLD_NAME(cuEventDestroy, (CUevent e))
{
    return cuEventDestroy(e);
}
OLD_NAME(cuStreamDestroy, (CUstream stream))
{
    return cuStreamDestroy(stream);
}
OLD_NAME(cuCtxDestroy, (CUcontext c))
{
    return cuCtxDestroy(c);
}
OLD_NAME(cuCtxPushCurrent, (CUcontext c))
{
    return cuCtxPushCurrent(c);
}
OLD_NAME(cuCtxPopCurrent, (CUcontext * c))
{
    return cuCtxPopCurrent(c);
}
OLD_NAME(cuDevicePrimaryCtxRelease, (CUdevice device))
{
    return cuDevicePrimaryCtxRelease(device);
}
OLD_NAME(cuDevicePrimaryCtxReset, (CUdevice device))
{
    return cuDevicePrimaryCtxReset(device);
}
OLD_NAME(cuGetProcAddress, (const char *name, void **function, int version, cuuint64_t))
{
    return enter("cuGetProcAddress", Nothing, [&] {
        require(out(function) = procedure(name, version), "no such symbol", CUDA_ERROR_NOT_FOUND);
    });
}

// These are the 32-bit interface of CUDA 3.1 in a real driver: dlsym finds them, but they are of no
// use.
#define OBSOLETE(name)                                                                             \
    EXPORT CUresult old_##name() __asm__(#name);                                                   \
    CUresult old_##name()                                                                          \
    {                                                                                              \
        report("the symbol " #name " is the obsolete 32-bit entry point; look up " #name "_v2");   \
        return CUDA_ERROR_INVALID_CONTEXT;                                                         \
    }
// clang-format off
OBSOLETE(cuCtxCreate) OBSOLETE(cuDeviceTotalMem) OBSOLETE(cuModuleGetGlobal) OBSOLETE(cuMemGetInfo)
OBSOLETE(cuMemAlloc) OBSOLETE(cuMemFree) OBSOLETE(cuMemAllocHost) OBSOLETE(cuMemcpyHtoD)
OBSOLETE(cuMemcpyDtoH) OBSOLETE(cuMemcpyDtoD) OBSOLETE(cuMemcpyHtoDAsync)
OBSOLETE(cuMemcpyDtoHAsync) OBSOLETE(cuMemcpyDtoDAsync) OBSOLETE(cuMemsetD8) OBSOLETE(cuMemsetD16)
OBSOLETE(cuMemsetD32)
    // clang-format on
