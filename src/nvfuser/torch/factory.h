/* PyTorch's calls that make a tensor from nothing, or like another, or fill one in place. */
#pragma once

#include "nvfuser/source/reader.h"

/* NULL for another call, or for arguments that are not followed. `call->self` is the tensor that
 * the new one is like or that is filled; else NULL. */
FshTerm *fsh_call_torch_factory(FshPasteCall *call);
