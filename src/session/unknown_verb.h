/* Guesses what was meant by a statement that starts with no command. */
#pragma once

#include "session/command.h"

/* Yields false. */
bool fsh_refuse_verb(const FshCall *call, GError **error);
