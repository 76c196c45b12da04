/* What fsh had to choose for an import. `assume` records it, and `run` lists it with its verdict.
 */
#pragma once

#include "session/session.h"

/* The present value of a symbol, or the random values of an input. */
void fsh_assume_value(FshSession *session, FshOperand operand);
/* Anything else, as a phrase: "f32 for the dtype of T0". It is copied, and never ends. */
void fsh_assume_phrase(FshSession *session, const char *phrase);
/* The user has given this its value, by `bind` or `load`. */
void fsh_end_assumption(FshSession *session, FshOperand operand);

/* Those that stand, as phrases that can follow "assumed": "i0=7", "random values for T0". */
FshTextList fsh_session_assumptions(FshSession *session, FshArena *arena);
