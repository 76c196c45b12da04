/* Every test runs in a process of its own, because faults are sticky and settings are read once. */
#pragma once
#define _GNU_SOURCE
#include <cuda.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cu.cuMemAlloc is the symbol that cuda.h means by that name, found with dlsym. */
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString) X(cuGetProcAddress) \
    X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetAttribute) \
    X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) \
    X(cuCtxCreate) X(cuCtxDestroy) X(cuCtxSetCurrent) X(cuCtxGetCurrent) X(cuCtxPushCurrent) \
    X(cuCtxPopCurrent) X(cuCtxSynchronize) X(cuModuleLoadData) X(cuModuleLoadDataEx) \
    X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuFuncGetAttribute) \
    X(cuFuncSetAttribute) X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuMemAlloc) \
    X(cuMemFree) X(cuMemGetInfo) X(cuMemcpyHtoD) X(cuMemcpyDtoH) X(cuMemcpyDtoD) \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemsetD8) X(cuMemsetD32) X(cuMemsetD32Async) \
    X(cuStreamCreate) X(cuStreamSynchronize) X(cuStreamDestroy) X(cuEventCreate) \
    X(cuEventRecord) X(cuEventSynchronize) X(cuEventElapsedTime) X(cuEventDestroy) \
    X(cuLaunchKernel) X(cuLaunchCooperativeKernel)
// clang-format on
#define DECLARE(name) __typeof__(name) *name;
extern struct Driver {
    DRIVER_FUNCTIONS(DECLARE)
} cu;

enum {
    SOFT_ONLY = 1, /* hangs or is undefined on hardware */
    ONCE = 2,      /* one set of compiler options is enough */
    NO_SETUP = 4,  /* the test calls setup() itself, if at all */
    ANY_ORDER = 8, /* also run under the other schedules */
};

typedef struct {
    const char *name, *file;
    void (*run)(void);
    int flags;
    const char *says; /* must appear in the test's output under softcuda */
} Test;
extern const Test numericTests[], driverTests[];

extern bool soft, fastMath;
extern const char *ptx;
extern CUmodule module;

_Noreturn void failed(const char *file, int line, const char *pattern, ...)
    __attribute__((format(printf, 3, 4)));
#define CHECK(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, "%s", #condition))
#define EXPECT(call, wanted)                                                                       \
    ({                                                                                             \
        CUresult got_ = (call);                                                                    \
        if (got_ != (wanted))                                                                      \
            failed(__FILE__, __LINE__, "%s gave %d, not %d", #call, got_, wanted);                 \
    })
#define OK(call) EXPECT(call, CUDA_SUCCESS)
/* The tolerance is relative, and absolute below 1. */
bool near(double got, double wanted, double tolerance);
#define NEAR(got, wanted, tolerance)                                                               \
    ({                                                                                             \
        double g_ = (got), w_ = (wanted);                                                          \
        if (!near(g_, w_, tolerance))                                                              \
            failed(__FILE__, __LINE__, "%s is %.17g, not %.17g", #got, g_, w_);                    \
    })

typedef struct {
    unsigned x, y, z;
} Dim;
#define DIM(...) ((Dim){.x = __VA_ARGS__}) /* launch() takes a missing y or z as 1 */
#define ARGS(...) ((void *[]){__VA_ARGS__})

void setup(void);
CUfunction kernel(const char *name);
/* Launches and waits. */
CUresult launch(const char *name, Dim grid, Dim block, unsigned shared, void **arguments);
CUdeviceptr allocate(size_t bytes);
CUdeviceptr upload(const void *host, size_t bytes);
#define UPLOAD(array) upload(&(array), sizeof(array))
#define DOWNLOAD(array, device) OK(cu.cuMemcpyDtoH(&(array), device, sizeof(array)))
uint64_t randomBits(void);
double uniform(double low, double high);
void fillUniform(float *values, int count, double low, double high);
