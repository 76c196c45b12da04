/* Calls that the reader does not know. */
#pragma once

#include "nvfuser/calls/call.h"

/* Never NULL. */
FshTerm *fsh_call_unknown(FshPasteCall *call);
bool fsh_is_change(const char *name);
