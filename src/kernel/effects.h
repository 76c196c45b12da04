/* What each kind of statement reads, writes and orders. Passes ask this, and list no kinds. */
#pragma once

#include "kernel/kernel.h"

/* Every statement reads its `source`, its `second_source` and the loads in its expressions. */
typedef struct {
    bool reads_target;
    bool writes_target;
    bool declares;           /* its `variable`, for the rest of the block */
    FshThreadScope together; /* the threads that must all reach it */
    FshThreadScope orders; /* the threads whose earlier accesses it puts before their later ones */
    int least_capability;  /* of a GPU that runs it, as in sm_80 */
} FshEffects;

FshEffects fsh_effects(const FshStmt *stmt);

static inline bool fsh_is_barrier(const FshStmt *stmt)
{
    return fsh_effects(stmt).orders > FSH_THREAD_SCOPE;
}

static inline bool fsh_is_grid_barrier(const FshStmt *stmt)
{
    return fsh_effects(stmt).orders == FSH_GRID_SCOPE;
}
