/* Calls that add an operation: binds their arguments to its row, and writes the definition. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_operation(FshPasteCall *call);

/* Defines `count` results by an expression; a list of them if more than one. */
/* Names the `count` results of `expression`, or else of `step`. */
FshTerm *fsh_reader_define(FshReader *reader, int count, const char *expression, FshStep *step);
const char *fsh_reader_result_name(FshReader *reader, int index);
