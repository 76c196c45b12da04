/* What test frameworks do for a test. */
#pragma once

#include "nvfuser/source/term.h"

/* A check, or another call whose arguments are not simply worked out first; else NULL. */
FshTerm *fsh_harness_macro(FshReader *reader, const FshTree *call);
FshTerm *fsh_harness_decorate(FshReader *reader, const FshTree *decorator, FshTerm *function);
/* Sets a test's fixture up and follows it. Any other function is called without arguments. */
void fsh_harness_enter(FshReader *reader, FshTerm *function);

typedef enum { FSH_GOES_ON, FSH_SKIPS, FSH_FAILS } FshEnding;
/* Whether a branch ends the test, by a statement of its own. */
FshEnding fsh_harness_ending(const FshTree *branch);
