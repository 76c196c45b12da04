/* In the child: the part of NVRTC that fsh uses. The declarations follow CUDA's nvrtc.h. */
#pragma once

#include "cuda/child.h"

#define FSH_NVRTC_FUNCTIONS(F)                                                                     \
    F(nvrtcVersion, int *major, int *minor)                                                        \
    F(nvrtcGetNumSupportedArchs, int *count)                                                       \
    F(nvrtcGetSupportedArchs, int *capabilities)                                                   \
    F(nvrtcCreateProgram, void **program, const char *source, const char *name, int header_count,  \
      const char *const *headers, const char *const *header_names)                                 \
    F(nvrtcCompileProgram, void *program, int option_count, const char *const *options)            \
    F(nvrtcGetProgramLogSize, void *program, size_t *size)                                         \
    F(nvrtcGetProgramLog, void *program, char *log)                                                \
    F(nvrtcGetPTXSize, void *program, size_t *size)                                                \
    F(nvrtcGetPTX, void *program, char *ptx)                                                       \
    F(nvrtcGetCUBINSize, void *program, size_t *size)                                              \
    F(nvrtcGetCUBIN, void *program, char *cubin)                                                   \
    F(nvrtcDestroyProgram, void **program)

struct FshNvrtc {
#define FSH_NVRTC_MEMBER(name, ...) int (*name)(__VA_ARGS__);
    FSH_NVRTC_FUNCTIONS(FSH_NVRTC_MEMBER)
    const char *(*nvrtcGetErrorString)(int result);
    void *library;
    int major;
    int minor;
};
