/* The limits of each GPU architecture, and whether a kernel fits them. */
#pragma once

#include "kernel/kernel.h"

typedef struct {
    const char *name;               /* "sm_90" */
    int capability;                 /* 90 */
    int64_t shared_bytes_per_block; /* with the opt-in */
    int64_t shared_bytes_per_sm;
    int threads_per_sm;
    int blocks_per_sm;
    int sm_count; /* of the architecture's usual data-centre part */
    bool has_async_copy;
    bool has_tensor_cores; /* mma.sync m16n8k16 on f16 and bf16 */
} FshArch;

/* For a machine without a GPU. */
const FshArch *fsh_default_arch(void);
/* A device's own row. If it has none, the newest older one whose kernels fit, or else the oldest.
 */
const FshArch *fsh_nearest_arch(int capability, int64_t shared_bytes_per_block);
const FshArch *fsh_find_arch(const char *name, GError **error);

/* Checks each kernel's requirements, launch shape, shared and local memory and, if it is
 * cooperative, that all its blocks can be resident. Both back ends call it first. */
bool fsh_check_launch(const FshProgram *program, const FshArch *arch, GError **error);
