/* Sizes and integers that a paste does not give. */
#pragma once

#include "import/draft.h"

/* As fsh_guess_add, for an integer input. */
int64_t fsh_guess_integer(FshDraft *draft, const char *symbol);
