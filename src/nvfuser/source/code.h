/* Reads a Python repro or a C++ test. */
#pragma once

#include "nvfuser/draft/draft.h"
#include "nvfuser/paste.h"

void fsh_read_code(FshDraft *draft, const FshPaste *paste, const char *choice);
