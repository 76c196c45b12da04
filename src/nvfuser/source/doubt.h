/* Code that may or may not run, and values that unknown code may have changed. */
#pragma once

#include "nvfuser/source/scope.h"

/* How a statement ends. As bits, the ways in which it may have. */
typedef enum {
    FSH_FLOW_ON = 0,
    FSH_FLOW_CONTINUE = 1,
    FSH_FLOW_BREAK = 2,
    FSH_FLOW_RETURN = 4,
} FshFlow;

typedef struct {
    FshTerm *cause; /* the unknown that decides whether the code runs; NULL if it surely does */
    FshPosition position; /* where it decides that */
    int since;            /* on the reader's clock */
    unsigned jumps;       /* those that may have been taken, and have not landed */
} FshDoubt;

/* Each yields the state to hand to `fsh_doubt_land`. The first brackets code that may not run, and
 * the second a place where jumps land. */
FshDoubt fsh_doubt_begin(FshReader *reader, FshTerm *cause);
FshDoubt fsh_doubt_mark(FshReader *reader);
/* The bracketed code ended by `flow`, and the jumps in `landing` end here. Yields how to go on. */
FshFlow fsh_doubt_land(FshReader *reader, FshDoubt outer, FshFlow flow, unsigned landing);
/* Executes a statement that may not run. */
void fsh_doubt_execute(FshReader *reader, FshTerm *cause, const FshTree *tree);

/* For code that may run any number of times: `for (FshRounds r = {0}; fsh_doubt_repeats(...);)`. */
typedef struct {
    int since;
    int oldest_loss;
} FshRounds;
bool fsh_doubt_repeats(FshReader *reader, FshRounds *rounds);

/* Whether a change to `term` would outlast code that may not run. */
bool fsh_is_doubted(const FshReader *reader, const FshTerm *term);
/* To be asked before a list or a record changes in place. If not, it is unknown now. */
bool fsh_may_change(FshReader *reader, FshTerm *term, FshTermList additions);

/* Makes all that can be changed through `term` unknown, for the reason of the unknown `cause`. */
void fsh_spoil(FshReader *reader, FshTerm *term, FshTerm *cause);
/* The same for a variable, which may itself get another value. */
void fsh_spoil_lvalue(FshReader *reader, FshLvalue lvalue, FshTerm *cause);
/* Does the worst that code beyond the grammar could, with the names that it has. */
FshFlow fsh_pass_over(FshReader *reader, const FshTree *unread);
