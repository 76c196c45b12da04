/* A libcuda.so.1 that computes nothing, for tests of which process calls it and with what.
 *
 *   MOCK_DEVICE="CAPABILITY SHARED_KIB DRIVER_VERSION"
 *   MOCK_LOG=FILE     gets a line for each call of interest, with the caller's process id
 *   MOCK_ENDLESS=1    a kernel never ends
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CAPABILITY, SHARED_KIB, DRIVER_VERSION };
enum { MAJOR = 75, MINOR = 76, SHARED_BYTES = 97, NOT_INITIALIZED = 3, PLENTY = 1024 };

static pid_t initialiser;
static bool is_running;

static int setting(int index)
{
    char *text = getenv("MOCK_DEVICE");
    long value = 0;
    for (int i = 0; text && i <= index; i++)
        value = strtol(text, &text, 10);
    return (int)value;
}

static int record(const char *call, const char *detail)
{
    const char *path = getenv("MOCK_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %d %s\n", call, getpid(), detail);
        fclose(log);
    }
    return 0;
}

/* NOLINTBEGIN(readability-identifier-naming): the names are CUDA's */

/* Like the real one, it does not work in the fork of a process that has started it. */
int cuInit(unsigned flags)
{
    if (flags || (initialiser && initialiser != getpid()))
        return NOT_INITIALIZED;
    initialiser = getpid();
    return record("init", "");
}

int cuDriverGetVersion(int *version)
{
    *version = setting(DRIVER_VERSION);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute)
{
    *value = PLENTY;
    if (attribute == MAJOR || attribute == MINOR)
        *value = attribute == MAJOR ? setting(CAPABILITY) / 10 : setting(CAPABILITY) % 10;
    if (attribute == SHARED_BYTES)
        *value = setting(SHARED_KIB) * 1024;
    return 0;
}

int cuFuncGetAttribute(int *value)
{
    *value = PLENTY;
    return 0;
}

int cuDevicePrimaryCtxRetain(void)
{
    return record("context", "");
}

int cuModuleLoadData(void **module, const char *image)
{
    *module = &initialiser;
    return record("load", image);
}

int cuLaunchKernel(void)
{
    is_running = getenv("MOCK_ENDLESS");
    return record("launch", "");
}

int cuCtxSynchronize(void)
{
    if (is_running)
        for (;;)
            pause();
    return 0;
}

#define RETURNS(result, name)                                                                      \
    int name(void)                                                                                 \
    {                                                                                              \
        return result;                                                                             \
    }

/* clang-format off */
RETURNS(1, cuGetErrorName) RETURNS(1, cuGetErrorString)
RETURNS(0, cuDeviceGet) RETURNS(0, cuDeviceGetName) RETURNS(0, cuDevicePrimaryCtxRelease_v2)
RETURNS(0, cuCtxSetCurrent) RETURNS(0, cuModuleUnload) RETURNS(0, cuModuleGetFunction)
RETURNS(0, cuFuncSetAttribute) RETURNS(0, cuOccupancyMaxActiveBlocksPerMultiprocessor)
RETURNS(0, cuMemAlloc_v2) RETURNS(0, cuMemFree_v2) RETURNS(0, cuMemcpyHtoD_v2)
RETURNS(0, cuMemcpyDtoH_v2) RETURNS(0, cuMemcpyDtoDAsync_v2) RETURNS(0, cuMemsetD8Async)
RETURNS(0, cuLaunchCooperativeKernel) RETURNS(0, cuEventCreate) RETURNS(0, cuEventRecord)
RETURNS(0, cuEventElapsedTime) RETURNS(0, cuEventDestroy_v2)
/* NOLINTEND(readability-identifier-naming) */
