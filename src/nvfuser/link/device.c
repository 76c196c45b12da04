/* The stand-in device: a library that the worker preloads in place of the CUDA runtime, the driver
 * and NVRTC. nvFuser asks a GPU for its figures and for memory, and then hands it kernels. This one
 * gives the figures in FSH_DEVICE, gives addresses with nothing behind them, and drops the kernels.
 *
 * Nothing is computed, so nothing can be read back. That, and every other call that is not here,
 * ends the worker with the call's name.
 *
 * The declarations follow the ABI of CUDA 12, so no toolkit is needed. Parameters after the last
 * one that is used are left out. */
#include <dlfcn.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nvfuser/link/figures.h"

enum { DONE = 0, WARP = 32, MOST_THREADS = 1024, REGISTERS = 65536, STATIC_SHARED = 48 << 10 };
enum { DRIVER_VERSION = 13000, RUNTIME_VERSION = 12080, PAGE = 4096, MOST_FRAMES = 32 };

#define ACCEPT(name)                                                                               \
    int name(void)                                                                                 \
    {                                                                                              \
        return DONE;                                                                               \
    }
#define ANSWER(name, Type, value)                                                                  \
    int name(__typeof__(Type) *answer)                                                             \
    {                                                                                              \
        *answer = value;                                                                           \
        return DONE;                                                                               \
    }

_Noreturn static void lack(const char *call, const char *detail, int number)
{
    dprintf(STDERR_FILENO, "the stand-in device lacks %s", call);
    dprintf(STDERR_FILENO, detail ? " for %s %d\n" : "\n", detail, number);
    _exit(EXIT_FAILURE);
}

static FshStandIn device;

__attribute__((constructor)) static void read_figures(void)
{
    char *text = getenv(FSH_DEVICE_VARIABLE);
    for (int i = 0; text && i < FSH_FIGURE_COUNT; i++)
        device.figures[i] = strtoll(text, &text, 10);
    device.name = text ? strdup(text + strspn(text, " ")) : "";
}

static int figure(FshFigure which)
{
    return (int)device.figures[which];
}

/* ---- The device's figures ---- */

ANSWER(cudaGetDeviceCount, int, 1)
ANSWER(cudaGetDevice, int, 0)
ANSWER(cuDeviceGet, int, 0)
ANSWER(cudaDriverGetVersion, int, DRIVER_VERSION)
ANSWER(cudaRuntimeGetVersion, int, RUNTIME_VERSION)

/* Where cudaDeviceProp has each figure, and its number as an attribute. */
typedef struct {
    int attribute;
    int offset;
    int is_wide;
    int64_t value;
} Property;

enum { PROPERTIES_BYTES = 1032, NAME_BYTES = 256, PROPERTY_COUNT = 27 };

static Property property(int index)
{
    const int64_t *figures = device.figures;
    const Property properties[PROPERTY_COUNT] = {
        {-1, 288, 1, figures[FSH_FIGURE_MEMORY_MIB] << 20},
        {8, 296, 1, STATIC_SHARED},
        {12, 304, 0, REGISTERS}, /* of a block */
        {10, 308, 0, WARP},
        {1, 320, 0, MOST_THREADS},
        {2, 324, 0, MOST_THREADS}, /* along x, y and z */
        {3, 328, 0, MOST_THREADS},
        {4, 332, 0, 64},
        {5, 336, 0, INT32_MAX}, /* blocks along x, y and z */
        {6, 340, 0, UINT16_MAX},
        {7, 344, 0, UINT16_MAX},
        {13, 348, 0, figures[FSH_FIGURE_CLOCK_MHZ] * 1000},
        {75, 360, 0, figures[FSH_FIGURE_CAPABILITY] / 10},
        {76, 364, 0, figures[FSH_FIGURE_CAPABILITY] % 10},
        {16, 388, 0, figures[FSH_FIGURE_SM_COUNT]},
        {41, 604, 0, 1}, /* unified addressing */
        {36, 608, 0, figures[FSH_FIGURE_MEMORY_MHZ] * 1000},
        {37, 612, 0, figures[FSH_FIGURE_BUS_BITS]},
        {38, 616, 0, figures[FSH_FIGURE_L2_MIB] << 20},
        {39, 624, 0, figures[FSH_FIGURE_THREADS_PER_SM]},
        {81, 640, 1, figures[FSH_FIGURE_SHARED_PER_SM]},
        {82, 648, 0, REGISTERS}, /* of an SM */
        {95, 688, 0, 1},         /* cooperative launches */
        {97, 696, 1, figures[FSH_FIGURE_SHARED_PER_BLOCK]},
        {106, 712, 0, figures[FSH_FIGURE_BLOCKS_PER_SM]},
        {111, 720, 1, figures[FSH_FIGURE_SHARED_PER_SM] - figures[FSH_FIGURE_SHARED_PER_BLOCK]},
        {9, 352, 1, 64 << 10}, /* constant memory */
    };
    return properties[index];
}

int cudaGetDeviceProperties_v2(char *properties)
{
    memset(properties, 0, PROPERTIES_BYTES);
    snprintf(properties, NAME_BYTES, "%s", device.name);
    for (int i = 0; i < PROPERTY_COUNT; i++) {
        Property each = property(i);
        int narrow = (int)each.value;
        if (each.is_wide)
            memcpy(properties + each.offset, &each.value, sizeof each.value);
        else
            memcpy(properties + each.offset, &narrow, sizeof narrow);
    }
    return DONE;
}

int cudaDeviceGetAttribute(int *value, int attribute)
{
    for (int i = 0; i < PROPERTY_COUNT; i++)
        if (property(i).attribute == attribute) {
            *value = (int)property(i).value;
            return DONE;
        }
    lack(__func__, "attribute", attribute);
}

int cuDeviceGetAttribute(int *value, int attribute)
{
    return cudaDeviceGetAttribute(value, attribute);
}

/* ---- Occupancy. No kernel is compiled, so registers do not count. ---- */

static int reserved_bytes(void)
{
    return figure(FSH_FIGURE_SHARED_PER_SM) - figure(FSH_FIGURE_SHARED_PER_BLOCK);
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

int cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, void *kernel, int blocks)
{
    (void)kernel;
    *bytes = (size_t)(figure(FSH_FIGURE_SHARED_PER_SM) / blocks - reserved_bytes());
    return DONE;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *kernel, int threads,
                                                size_t bytes)
{
    (void)kernel;
    int by_threads = figure(FSH_FIGURE_THREADS_PER_SM) / WARP / ((threads + WARP - 1) / WARP);
    int taken = (int)bytes + reserved_bytes();
    *blocks = least(least(figure(FSH_FIGURE_BLOCKS_PER_SM), by_threads),
                    taken ? figure(FSH_FIGURE_SHARED_PER_SM) / taken : INT32_MAX);
    return DONE;
}

ANSWER(cuOccupancyMaxPotentialClusterSize, int, figure(FSH_FIGURE_CLUSTER))

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct {
        int64_t kind;
        unsigned cluster[3];
    } * first_attribute;
} Launch;

/* An upper bound: a real GPU's SMs are in groups, which a cluster cannot straddle. */
int cuOccupancyMaxActiveClusters(int *count, void *kernel, const Launch *launch)
{
    (void)kernel;
    *count = figure(FSH_FIGURE_SM_COUNT) / (int)launch->first_attribute->cluster[0];
    return DONE;
}

/* ---- Memory. No address comes twice, so equal ones in a log mean one tensor. ---- */

int cudaMalloc(uintptr_t *address, size_t bytes)
{
    static atomic_uintptr_t next = (uintptr_t)1 << 56;
    *address = atomic_fetch_add(&next, (bytes / PAGE + 2) * PAGE);
    return DONE;
}

int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int direction)
{
    enum { HOST_TO_DEVICE = 1, DEVICE_TO_DEVICE = 3 };
    (void)to, (void)from, (void)bytes;
    if (direction != HOST_TO_DEVICE && direction != DEVICE_TO_DEVICE)
        lack(__func__, "reading values back, in direction", direction);
    return DONE;
}

ACCEPT(cudaFree)
ACCEPT(cudaMemsetAsync)
ACCEPT(cuTensorMapEncodeTiled)

/* ---- Contexts and streams, on which nothing is ever pending ---- */

ACCEPT(cudaSetDevice)
ACCEPT(cudaGetLastError)
ACCEPT(cudaPeekAtLastError)
ACCEPT(cudaDeviceSynchronize)
ACCEPT(cudaStreamSynchronize)
ACCEPT(cudaThreadExchangeStreamCaptureMode)
ANSWER(cuCtxGetCurrent, void *, &device)

int cuDevicePrimaryCtxGetState(int number, unsigned *flags, int *is_active)
{
    (void)number;
    *flags = 0;
    *is_active = 1;
    return DONE;
}

int cudaDeviceGetStreamPriorityRange(int *lowest, int *highest)
{
    *lowest = *highest = 0;
    return DONE;
}

int cudaStreamIsCapturing(void *stream, int *status)
{
    (void)stream;
    *status = 0;
    return DONE;
}

/* ---- Kernels: PyTorch's, then nvFuser's ---- */

ACCEPT(__cudaRegisterFatBinary)
ACCEPT(__cudaRegisterFatBinaryEnd)
ACCEPT(__cudaUnregisterFatBinary)
ACCEPT(__cudaRegisterFunction)
ACCEPT(__cudaRegisterVar)
ACCEPT(__cudaPushCallConfiguration)
ACCEPT(__cudaPopCallConfiguration)
ACCEPT(cudaFuncSetAttribute)
ACCEPT(cudaLaunchKernel)

ANSWER(nvrtcCreateProgram, void *, &device)
ACCEPT(nvrtcAddNameExpression)
ACCEPT(nvrtcCompileProgram)
ACCEPT(nvrtcDestroyProgram)

int nvrtcGetLoweredName(void *program, const char *expression, const char **name)
{
    (void)program;
    *name = expression;
    return DONE;
}

/* The log and the code are empty texts. */
#define EMPTY_TEXT(name)                                                                           \
    int name##Size(void *program, size_t *size)                                                    \
    {                                                                                              \
        (void)program;                                                                             \
        *size = 1;                                                                                 \
        return DONE;                                                                               \
    }                                                                                              \
    int name(void *program, char *text)                                                            \
    {                                                                                              \
        (void)program;                                                                             \
        *text = '\0';                                                                              \
        return DONE;                                                                               \
    }
EMPTY_TEXT(nvrtcGetProgramLog)
EMPTY_TEXT(nvrtcGetPTX)
EMPTY_TEXT(nvrtcGetCUBIN)

ANSWER(cuModuleLoadData, void *, &device)
ANSWER(cuModuleLoadDataEx, void *, &device)
ANSWER(cuModuleGetFunction, void *, &device)
ACCEPT(cuModuleUnload)
ACCEPT(cuFuncSetAttribute)
ACCEPT(cuLaunchKernel)
ACCEPT(cuLaunchKernelEx)
ACCEPT(cuLaunchCooperativeKernel)

/* nvFuser's shared memory is all dynamic, and it raises the limit where it needs more. */
int cuFuncGetAttribute(int *value, int attribute)
{
    enum { STATIC_BYTES = 1, MOST_DYNAMIC_BYTES = 8 };
    if (attribute != STATIC_BYTES && attribute != MOST_DYNAMIC_BYTES)
        lack(__func__, "attribute", attribute);
    *value = attribute == STATIC_BYTES ? 0 : STATIC_SHARED;
    return DONE;
}

/* ---- Everything else ---- */

int cudaGetDriverEntryPoint(const char *name, void **function, uint64_t flags, int *status)
{
    (void)flags;
    *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
    if (!*function)
        lack(name, NULL, 0);
    if (status)
        *status = DONE;
    return DONE;
}

int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                     uint64_t flags, int *status)
{
    (void)version;
    return cudaGetDriverEntryPoint(name, function, flags, status);
}

/* A call that is not here reaches the real runtime or cuBLAS, which begin by looking for the
 * driver's functions. The call is then the outermost of theirs on the stack. */
int cuGetProcAddress_v2(const char *wanted)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    for (int i = 1; i < count; i++) {
        Dl_info caller;
        if (dladdr(frames[i], &caller) && caller.dli_sname && !strncmp(caller.dli_sname, "cu", 2))
            wanted = caller.dli_sname;
    }
    lack(wanted, NULL, 0);
}
