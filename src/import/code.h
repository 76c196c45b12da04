/* Reads a Python repro or a C++ test. */
#pragma once

#include "import/draft.h"
#include "import/paste.h"

void fsh_read_code(FshDraft *draft, const FshPaste *paste, const char *choice);
