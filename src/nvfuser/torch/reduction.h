/* PyTorch's reductions and norms of random tensors, which tests make the inputs of a backward pass
 * from. The shapes are followed. The values are assumed, since the tensors' own are random too. */
#pragma once

#include "nvfuser/source/reader.h"

/* `call->self` is a tensor. NULL for another call, or for arguments that are not followed. */
FshTerm *fsh_call_torch_reduction(FshPasteCall *call);
