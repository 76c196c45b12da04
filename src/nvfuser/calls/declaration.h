/* Calls that begin a fusion and declare its scalars and outputs. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_declaration(FshPasteCall *call);

/* Counts an input, and finds the argument that it is run with, or NULL. */
FshTerm *fsh_reader_declare(FshReader *reader, FshTerm **given);

/* Leaves `dtype` as it is if none is given. False after a stop. */
bool fsh_term_as_dtype(FshReader *reader, FshTerm *term, FshDType *dtype);
