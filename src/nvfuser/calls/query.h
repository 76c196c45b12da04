/* Calls that ask about the fusion, its tensors and their axes. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_query(FshPasteCall *call);
FshTerm *fsh_term_size(FshReader *reader, const FshTerm *term, int64_t dim);
FshTerm *fsh_term_shape(FshReader *reader, const FshTerm *term);
