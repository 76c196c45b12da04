/* The driver's rules, planted bugs, and softcuda's settings. */
#include "harness.h"

#include <dlfcn.h>
#include <nvrtc.h>

static CUdeviceptr buffer;
static float seen[64];

/* Runs a kernel of faults.cu and reads the buffer back if it succeeds. */
static CUresult plant(const char *name, unsigned blocks, unsigned threads, unsigned shared,
                      long long n)
{
    if (!buffer)
        buffer = UPLOAD(seen);
    return launch(name, DIM(blocks), DIM(threads), shared, ARGS(&buffer, &n))
               ?: cu.cuMemcpyDtoH(seen, buffer, sizeof seen);
}

static int attribute(CUdevice_attribute which)
{
    int value;
    OK(cu.cuDeviceGetAttribute(&value, which, 0));
    return value;
}

static void contexts(void)
{
    CUcontext first, second, current;
    CUdeviceptr p;
    CUdevice device;
    int count, version;
    const char *text;
    OK(cu.cuDriverGetVersion(&version));
    OK(cu.cuGetErrorName(CUDA_ERROR_ILLEGAL_ADDRESS, &text));
    CHECK(!strcmp(text, "CUDA_ERROR_ILLEGAL_ADDRESS"));
    OK(cu.cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
    CHECK(!strcmp(text, "out of memory"));
    EXPECT(cu.cuGetErrorString(12345, &text), CUDA_ERROR_INVALID_VALUE);
    CHECK(!text);
    EXPECT(cu.cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    OK(cu.cuInit(0));
    OK(cu.cuDeviceGetCount(&count));
    EXPECT(cu.cuDeviceGet(&device, count), CUDA_ERROR_INVALID_DEVICE);
    OK(cu.cuDevicePrimaryCtxRetain(&first, 0));
    EXPECT(cu.cuMemAlloc(&p, 4), CUDA_ERROR_INVALID_CONTEXT);
    OK(cu.cuCtxPushCurrent(first));
    OK(cu.cuCtxCreate(&second, 0, 0, 0));
    OK(cu.cuCtxGetCurrent(&current));
    CHECK(current == second);
    OK(cu.cuCtxDestroy(second));
    OK(cu.cuCtxPopCurrent(&current));
    CHECK(current == first);
    EXPECT(cu.cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
    OK(cu.cuCtxSetCurrent(first));
    OK(cu.cuDevicePrimaryCtxRelease(0));
    EXPECT(cu.cuMemAlloc(&p, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

static void symbols(void)
{
    __typeof__(cuMemAlloc) *alloc;
    void *missing;
    CUdriverProcAddressQueryResult status;
    CUdeviceptr p;
    OK(cu.cuGetProcAddress("cuMemAlloc", (void **)&alloc, 12000, 0, &status));
    OK(alloc(&p, 4));
    OK(cu.cuGetProcAddress("cuNoSuchThing", &missing, 12000, 0, &status));
    CHECK(!missing && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    alloc = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc");
    EXPECT(alloc(&p, 4), CUDA_ERROR_INVALID_CONTEXT);
}

/* NVRTC looks for the driver unless it is given --no-cache. */
static void compilerCache(void)
{
    nvrtcProgram program;
    CHECK(!nvrtcCreateProgram(&program, "__global__ void k() {}", "k.cu", 0, 0, 0));
    CHECK(!nvrtcCompileProgram(program, 0, 0));
    nvrtcDestroyProgram(&program);
    int count;
    if (soft)
        EXPECT(cu.cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
}

static void memoryRules(void)
{
    uint32_t host[4] = {0};
    size_t available, total;
    CUdeviceptr p, a = allocate(16), b = allocate(16);
    CHECK(a % 256 == 0);
    EXPECT(cu.cuMemAlloc(&p, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cu.cuMemGetInfo(&available, &total));
    EXPECT(cu.cuMemAlloc(&p, total + 1), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cu.cuMemsetD32(a, 0x01020304, 4));
    OK(cu.cuMemsetD8(a + 4, 9, 3));
    OK(cu.cuMemcpyDtoD(b, a, 16));
    DOWNLOAD(host, b);
    CHECK(host[0] == 0x01020304 && host[1] == 0x01090909 && host[3] == host[0]);
    EXPECT(cu.cuMemcpyHtoD(b + 4, host, 16), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cu.cuMemcpyDtoH(host, b + 4, 16), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cu.cuMemsetD32(a + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cu.cuMemFree(a + 4), CUDA_ERROR_INVALID_VALUE);
    OK(cu.cuMemFree(a));
    EXPECT(cu.cuMemFree(a), CUDA_ERROR_INVALID_VALUE);
    OK(cu.cuCtxSynchronize());
}

static void launchRules(void)
{
    long long n = 0;
    CUdeviceptr x = allocate(256);
    CUfunction f = kernel("dynamic_at");
    const unsigned bad[][7] = {
        {0, 1, 1, 1, 1, 1},     {1, 1, 1, 1, 0, 1},        {1, 1, 1, 1025, 1, 1},
        {1, 1, 1, 32, 33, 1},   {1, 1, 1, 1, 1, 65},       {1, 65536, 1, 1, 1, 1},
        {1, 1, 65536, 1, 1, 1}, {1u << 31, 1, 1, 1, 1, 1}, {1, 1, 1, 1, 1, 1, (48 << 10) + 1}};
    for (int i = 0; i < 9; i++) {
        const unsigned *s = bad[i];
        EXPECT(cu.cuLaunchKernel(f, s[0], s[1], s[2], s[3], s[4], s[5], s[6], 0, ARGS(&x, &n), 0),
               CUDA_ERROR_INVALID_VALUE);
    }
    EXPECT(cu.cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 4, 0, 0, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT(plant("bounded", 1, 65, 0, 0), CUDA_ERROR_INVALID_VALUE);

    int most = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN), value;
    EXPECT(cu.cuFuncSetAttribute(f, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most + 1),
           CUDA_ERROR_INVALID_VALUE);
    OK(cu.cuFuncSetAttribute(f, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most));
    OK(plant("dynamic_at", 1, 1, most, most / 4 - 1));
    OK(cu.cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel("shared_at")));
    CHECK(value == 256);
    OK(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, f, 32, most));
    CHECK(value == 1);
    int resident = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    OK(cu.cuLaunchCooperativeKernel(f, resident, 1, 1, 32, 1, 1, most, 0, ARGS(&x, &n)));
    EXPECT(cu.cuLaunchCooperativeKernel(f, resident + 1, 1, 1, 32, 1, 1, most, 0, ARGS(&x, &n)),
           CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    EXPECT(cu.cuModuleGetFunction(&f, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cu.cuCtxSynchronize());
    OK(cu.cuModuleUnload(module));
}

static void streamsAndEvents(void)
{
    CUstream stream;
    CUevent start, end;
    float ms, values[2] = {5, 5};
    struct {
        CUdeviceptr x;
        long long n;
    } packed = {allocate(8), 1};
    size_t size = sizeof packed;
    OK(cu.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cu.cuEventCreate(&start, 0)), OK(cu.cuEventCreate(&end, 0));
    OK(cu.cuEventRecord(start, stream));
    EXPECT(cu.cuEventElapsedTime(&ms, start, end), CUDA_ERROR_INVALID_HANDLE);
    OK(cu.cuMemcpyHtoDAsync(packed.x, values, 8, stream));
    OK(cu.cuMemsetD32Async(packed.x, 0, 1, stream));
    OK(cu.cuLaunchKernel(kernel("store_at"), 1, 1, 1, 1, 1, 1, 0, stream, 0,
                         ARGS(CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                              &size, CU_LAUNCH_PARAM_END)));
    OK(cu.cuMemcpyDtoHAsync(values, packed.x, 8, stream));
    OK(cu.cuEventRecord(end, stream)), OK(cu.cuEventSynchronize(end)),
        OK(cu.cuStreamSynchronize(stream));
    OK(cu.cuEventElapsedTime(&ms, start, end));
    CHECK(ms > 0 && values[0] == 0 && values[1] == 1);
    OK(cu.cuEventDestroy(start)), OK(cu.cuEventDestroy(end)), OK(cu.cuStreamDestroy(stream));
}

static void badImages(void)
{
    static const char *const statements[] = {"frobnicate.b32 %r0, %r1;",
                                             "add.weird.s32 %r0, %r1, 1;", "add.s32 %r0, %r1;",
                                             "mov.b32 %r0, %r9;"};
    for (int i = 0; i < 4; i++) {
        char text[256], log[512] = "";
        CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
        sprintf(text,
                ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n.reg .b32 "
                "%%r<2>;\n%s\nret;\n}\n",
                statements[i]);
        EXPECT(cu.cuModuleLoadDataEx(&module, text, 2, options, ARGS(log, (void *)sizeof log)),
               CUDA_ERROR_INVALID_PTX);
        CHECK(strstr(log, "line 6"));
    }
    if (soft)
        EXPECT(cu.cuModuleLoadData(&module, "\177ELF\2\1\1"), CUDA_ERROR_NO_BINARY_FOR_GPU);
}

/* Far enough out to fault on hardware too. */
static void stickyFault(void)
{
    long long n = 1ll << 33;
    CUdeviceptr p, x = allocate(256);
    OK(cu.cuLaunchKernel(kernel("store_at"), 1, 1, 1, 1, 1, 1, 0, 0, ARGS(&x, &n), 0));
    EXPECT(cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cu.cuMemAlloc(&p, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cu.cuMemcpyDtoH(seen, x, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void onePast(void)
{
    OK(plant("store_at", 1, 1, 0, 63)),
        EXPECT(plant("store_at", 1, 1, 0, 64), CUDA_ERROR_ILLEGAL_ADDRESS);
}
static void oneBefore(void)
{
    EXPECT(plant("load_at", 1, 1, 0, -1), CUDA_ERROR_ILLEGAL_ADDRESS);
}
static void misaligned(void)
{
    OK(plant("vector_at", 1, 1, 0, 4)),
        EXPECT(plant("vector_at", 1, 1, 0, 2), CUDA_ERROR_MISALIGNED_ADDRESS);
}
static void vectorPast(void)
{
    buffer = allocate(28);
    EXPECT(plant("vector_at", 1, 1, 0, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
}
static void sharedPast(void)
{
    OK(plant("shared_at", 1, 32, 0, 31)),
        EXPECT(plant("shared_at", 1, 32, 0, 32), CUDA_ERROR_ILLEGAL_ADDRESS);
}
static void dynamicPast(void)
{
    EXPECT(plant("dynamic_at", 1, 1, 40, 10), CUDA_ERROR_ILLEGAL_ADDRESS);
}
static void trap(void)
{
    EXPECT(plant("trap", 1, 1, 0, 1), CUDA_ERROR_LAUNCH_FAILED);
}
static void asserts(void)
{
    OK(plant("asserts", 1, 1, 0, 0)), EXPECT(plant("asserts", 1, 1, 0, 1), CUDA_ERROR_ASSERT);
}
static void prints(void)
{
    OK(plant("prints", 1, 1, 0, 1ll << 40));
}
static void splitBarrier(void)
{
    EXPECT(plant("split_barrier", 1, 64, 0, 0), CUDA_ERROR_LAUNCH_TIMEOUT);
}
static void divergentBarrier(void)
{
    EXPECT(plant("divergent_barrier", 1, 64, 0, 5), CUDA_ERROR_LAUNCH_TIMEOUT);
}
static void lonelyShuffle(void)
{
    EXPECT(plant("lonely_shuffle", 1, 32, 0, 5), CUDA_ERROR_LAUNCH_TIMEOUT);
}
static void spins(void)
{
    EXPECT(plant("spins", 3, 64, 0, 1), CUDA_ERROR_LAUNCH_TIMEOUT);
}

static void useAfterFree(void)
{
    OK(cu.cuMemFree(buffer = allocate(256)));
    EXPECT(plant("load_at", 1, 1, 0, 0), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void poison(void)
{
    DOWNLOAD(seen, allocate(sizeof seen));
    CHECK(isnan(seen[0]) && isnan(seen[63]));
    seen[0] = 0;
    OK(plant("dynamic_at", 1, 1, 40, 9));
    CHECK(isnan(seen[0]));
}

static void setupWith(const char *variable, const char *value)
{
    setenv(variable, value, 1), setup();
}

static void endless(void)
{
    setupWith("SOFTCUDA_TIMEOUT", "0.2");
    EXPECT(plant("endless", 1, 32, 0, 1), CUDA_ERROR_LAUNCH_TIMEOUT);
}

static void notResident(void)
{
    setupWith("SOFTCUDA_DEVICE", "sms=1");
    int n = 64;
    CUdeviceptr x = UPLOAD(seen), counters = UPLOAD(seen), arrived = counters + 4;
    EXPECT(launch("spin_center", DIM(3), DIM(1024), 0, ARGS(&x, &n, &counters, &arrived)),
           CUDA_ERROR_LAUNCH_TIMEOUT);
}

static void noLockstep(void)
{
    setupWith("SOFTCUDA_LOCKSTEP", "0");
    OK(plant("unsynced_warp", 1, 32, 0, 0));
    CHECK(isnan(seen[0]));
}

static void reverseOrder(void)
{
    setupWith("SOFTCUDA_ORDER", "reverse");
    OK(plant("arrival", 10, 64, 0, 0));
    for (int i = 0; i < 20; i++)
        CHECK(seen[1 + i] == 19 - i);
}

static void shuffledOrder(void)
{
    setupWith("SOFTCUDA_ORDER", "shuffle:3");
    OK(plant("arrival", 10, 64, 0, 0));
    int present = 0, rises = 0;
    for (int i = 1; i <= 20; i++)
        present |= 1 << (int)seen[i], rises += i > 1 && seen[i] > seen[i - 1];
    CHECK(present == (1 << 20) - 1 && rises > 0 && rises < 19);
}

static void injection(void)
{
    CUdeviceptr p;
    setupWith("SOFTCUDA_FAIL", "cuMemAlloc_v2:2,cuLaunchKernel:all:701");
    OK(cu.cuMemAlloc(&p, 4));
    EXPECT(cu.cuMemAlloc(&p, 4), CUDA_ERROR_OUT_OF_MEMORY);
    for (int i = 0; i < 2; i++)
        EXPECT(plant("store_at", 1, 1, 0, 0), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
}

static void misspeltSetting(void)
{
    setenv("SOFTCUDA_FAIL", "cuMemAloc:1", 1);
    EXPECT(cu.cuInit(0), CUDA_ERROR_INVALID_VALUE);
}

static void otherDevice(void)
{
    char name[16];
    size_t total;
    CUdeviceptr p;
    setupWith("SOFTCUDA_DEVICE", "name=small,cc=8.6,mem=1M");
    OK(cu.cuDeviceGetName(name, sizeof name, 0)), OK(cu.cuDeviceTotalMem(&total, 0));
    CHECK(!strcmp(name, "small") && total == 1 << 20 &&
          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) == 6);
    EXPECT(cu.cuMemAlloc(&p, 2 << 20), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(cu.cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n"), CUDA_ERROR_INVALID_PTX);
    EXPECT(cu.cuModuleLoadData(&module, ".version 9.1\n.target sm_80\n"),
           CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

static void leak(void)
{
    setupWith("SOFTCUDA_LOG", "1");
    allocate(123);
}

enum { SETTING = ONCE | NO_SETUP | SOFT_ONLY };

const Test driverTests[] = {
    {.name = "contexts", "faults.cu", contexts, ONCE | NO_SETUP},
    {.name = "symbols", "faults.cu", symbols, ONCE, "look up cuMemAlloc_v2"},
    {.name = "compiler cache", "faults.cu", compilerCache, ONCE | NO_SETUP},
    {.name = "memory rules", "faults.cu", memoryRules, ONCE},
    {.name = "launch rules", "faults.cu", launchRules, ONCE},
    {.name = "streams and events", "faults.cu", streamsAndEvents, ONCE},
    {.name = "bad images",
     "faults.cu",
     badImages,
     ONCE,
     "unsupported instruction in `frobnicate.b32"},
    {.name = "sticky fault", "faults.cu", stickyFault, 0, "kernel store_at: illegal 4-byte store"},
    {.name = "misaligned vector",
     "faults.cu",
     misaligned,
     0,
     "misaligned 16-byte load at offset 8 of a 256-byte allocation"},
    {.name = "trap", "faults.cu", trap, 0, "trap"},
    {.name = "assert", "faults.cu", asserts, 0, "assertion `n == 0` failed"},
    {.name = "printf", "faults.cu", prints, 0, "device printf 7 text 1.50 1099511627776\n"},
    {.name = "one past the end",
     "faults.cu",
     onePast,
     SOFT_ONLY,
     "store at offset 256 of a 256-byte allocation"},
    {.name = "one before the start", "faults.cu", oneBefore, SOFT_ONLY, "load at offset -4 of"},
    {.name = "vector over the end",
     "faults.cu",
     vectorPast,
     SOFT_ONLY,
     "16-byte load at offset 16 of a 28-byte"},
    {.name = "use after free",
     "faults.cu",
     useAfterFree,
     SOFT_ONLY,
     "of a freed 256-byte allocation"},
    {.name = "past a shared array",
     "faults.cu",
     sharedPast,
     SOFT_ONLY,
     "offset 128 of 128-byte shared"},
    {.name = "past dynamic shared",
     "faults.cu",
     dynamicPast,
     SOFT_ONLY,
     "offset 40 of 40-byte shared dynamic memory"},
    {.name = "poison", "faults.cu", poison, SOFT_ONLY},
    {.name = "split barrier",
     "faults.cu",
     splitBarrier,
     SOFT_ONLY | ANY_ORDER,
     "deadlock: every thread"},
    {.name = "divergent barrier",
     "faults.cu",
     divergentBarrier,
     SOFT_ONLY | ANY_ORDER,
     "divergent barrier"},
    {.name = "lonely shuffle",
     "faults.cu",
     lonelyShuffle,
     SOFT_ONLY | ANY_ORDER,
     "deadlock: every thread"},
    {.name = "endless spin",
     "faults.cu",
     spins,
     SOFT_ONLY | ANY_ORDER,
     "poll memory that nothing changes"},
    {.name = "endless loop", "faults.cu", endless, SETTING, "still running"},
    {.name = "no lockstep", "faults.cu", noLockstep, SETTING},
    {.name = "reverse order", "faults.cu", reverseOrder, SETTING},
    {.name = "shuffled order", "faults.cu", shuffledOrder, SETTING},
    {.name = "injection", "faults.cu", injection, SETTING},
    {.name = "misspelt setting", "faults.cu", misspeltSetting, SETTING, "no function cuMemAloc"},
    {.name = "other device",
     "faults.cu",
     otherDevice,
     SETTING,
     "targets sm_90 but the device is sm_86"},
    {.name = "leak", "faults.cu", leak, SETTING, "leak: 123 bytes"},
    {.name = "grid not resident", "fusion.cu", notResident, SETTING, "1 blocks cannot start"},
    {0},
};
