/* Computes a tensor a second time, so that some consumers need not wait for it or load it. */
#pragma once

#include "ir/fusion.h"

/* Its definition reduces nothing, or is a sum of products. */
bool fsh_can_recompute(const FshTensor *tensor);

/* Returns a new tensor, without a name or a schedule, that has the same operation and operands.
 * `consumers` read it instead of `tensor`. On failure the fusion is unchanged. */
FshTensor *fsh_recompute(FshFusion *fusion, FshTensor *tensor, FshTensorList consumers,
                         GError **error);
