/* Calls that schedule. A step that fsh refuses, or cannot make out, stops the import. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_scheduling(FshPasteCall *call);

/* Whether a call of this name schedules; or, for the second, changes a fusion in any way. */
bool fsh_is_step(const char *name);

/* Whether it is such a step on the fusion, and no namesake. */
bool fsh_call_schedules(const FshPasteCall *call);
