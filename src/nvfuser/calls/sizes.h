/* What tests choose their sizes with: C's `rand`, and the constants of nvFuser's headers. */
#pragma once

#include "nvfuser/calls/call.h"

/* Each is NULL for another name. */
FshTerm *fsh_call_sizes(FshPasteCall *call);
FshTerm *fsh_header_constant(FshReader *reader, const char *name);
