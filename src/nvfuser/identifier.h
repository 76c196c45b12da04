/* Names in exported code. One that the language or nvFuser has a use for gets an ending, which an
 * import takes off again, so that `fsh:` comments find their tensors. */
#pragma once

#include "nvfuser/import.h"

/* No two names give the same identifier. */
const char *fsh_escape_name(FshArena *arena, const char *name, FshPasteKind kind);
/* The name that gives this identifier; the same pointer if that is the identifier itself. */
const char *fsh_unescape_name(FshArena *arena, const char *identifier, FshPasteKind kind);
