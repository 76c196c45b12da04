/* The calls of nvFuser's resize scheduler, which set loop domains by way of the exact graph. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_loop_tools(FshPasteCall *call); /* or NULL */
