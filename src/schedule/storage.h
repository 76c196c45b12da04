/* Where a tensor lives, how its buffer is laid out, and which unit computes it. */
#pragma once

#include "ir/fusion.h"

enum { FSH_MAX_STAGES = 64, FSH_MAX_PADDING = 1 << 20 };

bool fsh_set_memory(const FshFusion *fusion, FshTensor *tensor, FshMemory memory, GError **error);

bool fsh_circular_buffer(const FshFusion *fusion, FshTensor *tensor, int stages, GError **error);

/* `padding` is a count of elements, or FSH_PADDING_AUTO. */
bool fsh_pad_shared(FshTensor *tensor, int padding, GError **error);

bool fsh_swizzle(const FshFusion *fusion, FshTensor *tensor, int x, int y, GError **error);

bool fsh_use_tensor_cores(const FshFusion *fusion, FshTensor *tensor, GError **error);
/* The kernels take every size in the extent of that loop as a constant. */
bool fsh_specialise_loop(FshFusion *fusion, const FshTensor *tensor, int position, GError **error);
