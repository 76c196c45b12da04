/* The rows of composites.def that only other rows call. */
#pragma once

#include "nvfuser/source/reader.h"

/* For a row of operations.def, which has bound the paste's arguments to those of the PART. */
FshTerm *fsh_follow_composite_part(FshReader *reader, const char *name, FshArguments arguments);

FshTerm *fsh_call_composite(FshPasteCall *call);
