/* Rewrites a session's journal with symbols in the place of its literal sizes. */
#pragma once

#include "session/session.h"
#include "view/search.h"

/* As part of the running statement, whose failure takes it all back. */
bool fsh_symbolize(FshSession *session, FshArena *arena, FshSymbolizeOutcome *outcome,
                   GError **error);
