/* In the child: the part of the CUDA driver API that fsh uses. The declarations follow cuda.h. */
#pragma once

#include "cuda/child.h"
#include "cuda/device.h"

/* F(name, suffix of its symbol, parameters). Without "_v2" they take 32-bit addresses. */
#define FSH_DRIVER_FUNCTIONS(F)                                                                    \
    F(cuGetErrorName, "", int result, const char **name)                                           \
    F(cuGetErrorString, "", int result, const char **text)                                         \
    F(cuInit, "", unsigned flags)                                                                  \
    F(cuDriverGetVersion, "", int *version)                                                        \
    F(cuDeviceGet, "", int *device, int ordinal)                                                   \
    F(cuDeviceGetName, "", char *name, int size, int device)                                       \
    F(cuDeviceGetAttribute, "", int *value, int attribute, int device)                             \
    F(cuDevicePrimaryCtxRetain, "", void **context, int device)                                    \
    F(cuDevicePrimaryCtxRelease, "_v2", int device)                                                \
    F(cuCtxSetCurrent, "", void *context)                                                          \
    F(cuCtxSynchronize, "", void)                                                                  \
    F(cuModuleLoadData, "", void **module, const void *image)                                      \
    F(cuModuleUnload, "", void *module)                                                            \
    F(cuModuleGetFunction, "", void **function, void *module, const char *name)                    \
    F(cuFuncGetAttribute, "", int *value, int attribute, void *function)                           \
    F(cuFuncSetAttribute, "", void *function, int attribute, int value)                            \
    F(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", int *blocks, void *function, int threads,   \
      size_t shared_bytes)                                                                         \
    F(cuMemAlloc, "_v2", uint64_t *address, size_t bytes)                                          \
    F(cuMemFree, "_v2", uint64_t address)                                                          \
    F(cuMemcpyHtoD, "_v2", uint64_t to, const void *from, size_t bytes)                            \
    F(cuMemcpyDtoH, "_v2", void *to, uint64_t from, size_t bytes)                                  \
    F(cuMemcpyDtoDAsync, "_v2", uint64_t to, uint64_t from, size_t bytes, void *stream)            \
    F(cuMemsetD8Async, "", uint64_t to, unsigned char value, size_t bytes, void *stream)           \
    F(cuLaunchKernel, "", void *function, unsigned, unsigned, unsigned, unsigned, unsigned,        \
      unsigned, unsigned shared_bytes, void *stream, void **arguments, void **extra)               \
    F(cuLaunchCooperativeKernel, "", void *function, unsigned, unsigned, unsigned, unsigned,       \
      unsigned, unsigned, unsigned shared_bytes, void *stream, void **arguments)                   \
    F(cuEventCreate, "", void **event, unsigned flags)                                             \
    F(cuEventRecord, "", void *event, void *stream)                                                \
    F(cuEventElapsedTime, "", float *milliseconds, void *start, void *stop)                        \
    F(cuEventDestroy, "_v2", void *event)

struct FshDriver {
#define FSH_DRIVER_MEMBER(name, suffix, ...) int (*name)(__VA_ARGS__);
    FSH_DRIVER_FUNCTIONS(FSH_DRIVER_MEMBER)
    bool is_stand_in;
    int device;
    void *context; /* or NULL */
    void *module;  /* or NULL */
};

/* Whether `result` is success. If not, the request fails with the names of the call and the result.
 */
bool fsh_driver_check(FshChild *child, const char *call, int result);
#define FSH_DRIVER(child, name, ...)                                                               \
    fsh_driver_check(child, #name, (child)->driver->name(__VA_ARGS__))
