/* Compiles and runs programs through NVRTC and the CUDA driver. Both are loaded in a child process
 * on first use, so that a faulting kernel or Ctrl-C costs only that child. */
#pragma once

#include "cuda/channel.h"
#include "cuda/device.h"
#include "kernel/memory.h"

typedef struct FshGpu FshGpu;

/* Loads nothing yet. `progress` may be NULL, and must outlive the result. */
FshGpu *fsh_gpu_new(const FshProgress *progress);
void fsh_gpu_free(FshGpu *gpu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshGpu, fsh_gpu_free)

/* The driver's first device. The error says what is missing and how to get it. */
const FshDevice *fsh_gpu_device(FshGpu *gpu, GError **error);
/* The same facts, without the time and the device's memory that a context takes. */
bool fsh_gpu_identify(FshGpu *gpu, FshDevice *device, GError **error);
/* Whether there are a device and NVRTC. Only the first call costs anything. */
bool fsh_gpu_is_usable(FshGpu *gpu);

/* Needs NVRTC alone. The text lasts until the next call on `gpu`. */
const char *fsh_gpu_ptx(FshGpu *gpu, const FshProgram *program, int capability, GError **error);

/* In gpu.c: makes `program` the child's module, compiling it unless it has been before. */
FshChannel *fsh_gpu_load(FshGpu *gpu, const FshProgram *program, GError **error);
