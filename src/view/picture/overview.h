/* The first slide of a picture that needs several. */
#pragma once

#include "view/picture/picture.h"

typedef struct {
    const FshKernelView *kernel;
    const char *caption; /* or NULL */
    int page;            /* from 1, without the overview; 0 if it was left out */
} FshPlacedPart;
typedef FSH_LIST(FshPlacedPart) FshPlacedParts;

/* The kernels and the data that passes between them. Each has its operations, its main loops and
 * its pages, which follow the overview's `length`. */
FshPicture *fsh_draw_overview(const FshPicture *picture, FshPlacedParts parts, int length);
