/* The functions of Python's and C++'s own libraries that work constants and lists out. None changes
 * its arguments. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_builtin(FshPasteCall *call);

/* Whether it names a function of the language's own that changes nothing. */
bool fsh_is_builtin(const FshPasteCall *call);
