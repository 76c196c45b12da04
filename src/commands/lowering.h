/* Lowering on behalf of a command. */
#pragma once

#include "commands/why.h"

/* At least `count` passes have run, and their notes have gone to the call's reply. */
const FshLowering *fsh_lowered_through(FshCall *call, int count, GError **error);

bool fsh_why_sync(FshCall *call, GError **error);
bool fsh_why_predicate(FshCall *call, GError **error);
