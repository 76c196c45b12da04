/* Calls that declare an input tensor, and what they say of its sizes and layout. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_tensor(FshPasteCall *call);
