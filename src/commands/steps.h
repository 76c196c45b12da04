/* A command for each scheduling step that has a verb, and `why inline`. */
#pragma once

#include "commands/why.h"

bool fsh_why_inline(FshCall *call, GError **error);
