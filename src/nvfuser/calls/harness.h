/* Checks, fixtures and parameters of GoogleTest and pytest. Of several parameters, the first is
 * taken. */
#pragma once

#include "nvfuser/calls/call.h"

/* The parts, each in the file of its name. They yield NULL for a call that is not their own. */
FshTerm *fsh_call_harness(FshPasteCall *call);
