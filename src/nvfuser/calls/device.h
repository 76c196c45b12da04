/* Questions about the GPU, which `set arch` answers. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_device(FshPasteCall *call);
