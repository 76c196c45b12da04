/* One listing for a program of nvFuser's kernels: their texts as they came, and then fsh's. */
#pragma once

#include "kernel/provenance.h"

/* Appends the lines of a kernel that has just been read, and counts its positions from there. */
void fsh_list_nv_kernel(FshArena *arena, FshListing *listing, const FshKernel *kernel,
                        const char *text);
/* Appends `own`, the listing of the kernels that fsh lowered, if there are some. */
void fsh_finish_nv_listing(FshArena *arena, FshListing *listing, const FshProgram *own_program,
                           const FshListing *own);
