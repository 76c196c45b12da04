/* The phrases that lowering's views share. */
#pragma once

#include "view/lowering/lowering.h"
#include "view/model_words.h"

/* i3, threadIdx.x or 0. */
const char *fsh_loop_index_text(const FshLoop *loop);
/* "at the top of the kernel", "inside the loop i3 of T4[1]" */
const char *fsh_scope_text(FshArena *arena, const FshLoop *scope);
/* "4 x 128", or "1" for none. */
const char *fsh_dims_text(FshArena *arena, FshDimList dims);
/* T2[i0, threadIdx.x] */
const char *fsh_indexed_text(FshArena *arena, const FshTensor *tensor, FshExprList coordinates);
/* Why the test is there. */
const char *fsh_predicate_reason(FshArena *arena, const FshTensorPlan *plan,
                                 FshPredicate predicate);

/* A heading for each kernel, where there are several. */
void fsh_say_kernel(FshReply *reply, const FshLowering *lowering, const FshKernelPlan *kernel);
