/* The topics of `why` that other families of commands answer. words[0] is the topic. */
#pragma once

#include "session/command.h"

bool fsh_why_inline(FshCall *call, GError **error);
bool fsh_why_sync(FshCall *call, GError **error);
bool fsh_why_predicate(FshCall *call, GError **error);
