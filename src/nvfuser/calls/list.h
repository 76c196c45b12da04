/* The methods of lists, sets and maps, in both languages. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_list(FshPasteCall *call);
