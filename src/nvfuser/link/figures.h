/* What fsh tells the stand-in device, which is device.c, to be. */
#pragma once

#include <stdint.h>

/* It holds the figures in this order, and then the name. */
#define FSH_DEVICE_VARIABLE "FSH_DEVICE"

typedef enum {
    FSH_FIGURE_CAPABILITY,
    FSH_FIGURE_SM_COUNT,
    FSH_FIGURE_THREADS_PER_SM,
    FSH_FIGURE_BLOCKS_PER_SM,
    FSH_FIGURE_SHARED_PER_SM, /* in bytes */
    FSH_FIGURE_SHARED_PER_BLOCK,
    FSH_FIGURE_CLUSTER, /* the most blocks in one */
    FSH_FIGURE_CLOCK_MHZ,
    FSH_FIGURE_MEMORY_MHZ,
    FSH_FIGURE_BUS_BITS,
    FSH_FIGURE_L2_MIB,
    FSH_FIGURE_MEMORY_MIB,
    FSH_FIGURE_COUNT
} FshFigure;

typedef struct {
    const char *name;
    int64_t figures[FSH_FIGURE_COUNT];
} FshStandIn;
