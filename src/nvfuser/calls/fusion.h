/* Calls on the fusion and its tensors. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_fusion(FshPasteCall *call);
