/* Runs a statement at every size of a range. */
#pragma once

#include "session/session.h"
#include "view/search.h"

typedef struct {
    const char *name;
    int64_t first;
    int64_t last;
} FshRange;
typedef FSH_LIST(FshRange) FshRangeList;

/* Fails with the error of the smallest size that fails, else of the smallest that is inconclusive,
 * or if no size can run. `outcome` is filled in either way. With several ranges, the smallest size
 * has the least product. */
bool fsh_sweep(FshSession *session, FshArena *arena, FshRangeList ranges, const char *statement,
               FshSweepOutcome *outcome, GError **error);
