/* Holds what nvFuser made of a schedule against what fsh's model and lowering make of it. */
#pragma once

#include "session/session.h"

typedef struct {
    const char *kind;   /* "launches agree", "launches differ" and so on */
    const char *detail; /* of the first difference, or "" */
} FshFact;
typedef FSH_LIST(FshFact) FshFactList;

/* The session's lowering is nvFuser's. Domains and inlined positions are compared only for a
 * schedule by hand, since an automatic one is made from them. */
FshFactList fsh_compare_facts(FshArena *arena, FshSession *session, bool is_by_hand);
