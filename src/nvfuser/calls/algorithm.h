/* The usual algorithms of `std` and `std::ranges`. An iterator is a pointer into its list. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_algorithm(FshPasteCall *call);
