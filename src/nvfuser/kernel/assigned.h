/* Looks ahead in a kernel's text for which scalars change. Those that do not are cheaper to run. */
#pragma once

#include "nvfuser/syntax/lexeme.h"

/* Whether the `for` at `word` is `for (T i = a; i < b; ++i)`, or has `i++` or `i += c`, with
 * no `i` in b or c. Gives the `i` of its step. */
const FshLexeme *fsh_nv_counted_step(const FshLexeme *word);

/* The names that are assigned anywhere but at a declaration, just after it, or by such a step. */
GHashTable *fsh_nv_assigned_names(FshArena *arena, const FshLexeme *first);
