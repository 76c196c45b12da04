/* One web page with all that a design review needs. It refers to no other file. */
#pragma once

#include "lower/lower.h"
#include "view/picture/picture.h"

typedef struct {
    const FshTensor *tensor;
    const char *text; /* of `alloc T` */
} FshAllocationAnswer;

/* What one lowering made. */
typedef struct {
    const FshProgram *program; /* or NULL */
    const char *failure;       /* why not; NULL if it was not asked */
} FshReportedKernels;
enum { FSH_OWN_KERNELS, FSH_NVFUSER_KERNELS, FSH_LOWERING_COUNT };

typedef struct {
    const char *name;   /* of the page's file */
    FshSubject subject; /* its program is the one that would run, if there is one */
    FSH_LIST(const FshOrigin *) script;
    FshReportedKernels kernels[FSH_LOWERING_COUNT];
    const FshLowering *lowering; /* fsh's own, finished; or NULL */
    /* With a lowering: what `alloc` and `smem` print. */
    const char *allocations;
    FSH_LIST(FshAllocationAnswer) verdicts;
    const char *shared_memory;
    const char *profile; /* with a program */
} FshReport;

/* Characters in a line of those answers. */
enum { FSH_REPORT_WIDTH = 150 };

GBytes *fsh_report_page(const FshReport *report);
