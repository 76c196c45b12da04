/* PyTorch's calls that see a tensor's storage in another shape. */
#pragma once

#include "nvfuser/source/reader.h"

/* `call->self` is a tensor. NULL for another call, or for arguments that are not followed. */
FshTerm *fsh_call_torch_view(FshPasteCall *call);
