/* Imports a log, which may be as little as one dump, one kernel or one quoted tensor. */
#pragma once

#include "nvfuser/draft/draft.h"
#include "nvfuser/paste.h"

/* `choice` is NULL, the number of one dump, or `fusion2` for the second fusion. */
void fsh_read_log(FshDraft *draft, const FshPaste *paste, const char *choice);
bool fsh_is_log_choice(const char *choice);
