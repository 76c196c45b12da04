/* Pictures take a kernel at a time. This says which kernels, and which of their tensors. */
#pragma once

#include "lower/plan.h"
#include "view/picture/cells.h"

struct FshKernelView {
    FshIntList numbers;     /* from 1: its own, then those of the kernels that it stands for */
    FshIntList segments;    /* likewise */
    FshTensorList computed; /* as far as the focus goes, as is the next */
    FshTensorList read;     /* from memory: inputs, and results of earlier kernels */
    FshTensorList tensors;  /* both, those that are read first */
    const FshKernel *code;  /* in the subject's program, or NULL */
    const char *name; /* a label: "Kernel 3, like 5 and 7". NULL if there is no other kernel */
};

/* The number, from 1, of the kernel of each segment; 0 for a segment without live tensors. */
const int *fsh_kernel_numbers(FshArena *arena, const FshFusion *fusion, int *count);

FshKernelViews fsh_kernel_views(const FshPalette *palette);
int fsh_viewed_tensor_count(FshKernelViews kernels);
/* Whether the user has listed the tensors to draw, so that none may be folded away. */
bool fsh_has_named_tensors(const FshSubject *subject);

/* What fsh's lowering decided for the kernel, or NULL if it is not fsh's. */
const FshKernelPlan *fsh_viewed_plan(const FshSubject *subject, const FshKernelView *kernel);

/* Adds a section under the kernel's name and `detail`, a label that may be NULL. */
FshSection *fsh_add_section(FshPicture *picture, const FshKernelView *kernel, const char *detail,
                            FshSceneList pieces);
