/* What the driver says of a device. */
#pragma once

#include <stdbool.h>

typedef struct {
    char name[128];
    bool is_stand_in;   /* softcuda, which runs PTX on the CPU: its times mean nothing */
    int capability;     /* 90 for sm_90 */
    int driver_version; /* 12080 for CUDA 12.8 */
    int sm_count;
    int threads_per_sm;
    int shared_bytes_per_block; /* with the opt-in */
    int l2_bytes;
    int can_cooperate;
} FshDevice;

/* What the driver says of a compiled kernel, at one launch shape. */
typedef struct {
    int registers;    /* of each thread */
    int local_bytes;  /* of each thread, outside registers: spills and arrays indexed at run time */
    int most_threads; /* in a block, given its registers */
    int blocks_per_sm;
} FshKernelFacts;
