#include "kernel/effects.h"

enum { AMPERE = 80, TURING = 75 };

static const FshEffects effects[] = {
    [FSH_STMT_LET] = {.declares = true},
    [FSH_STMT_ASSIGN] = {0},
    [FSH_STMT_DECLARE] = {0},
    [FSH_STMT_STORE] = {.writes_target = true},
    [FSH_STMT_COPY] = {.writes_target = true},
    [FSH_STMT_FOR] = {0},
    [FSH_STMT_WHILE] = {0},
    [FSH_STMT_IF] = {0},
    [FSH_STMT_BREAK] = {0},
    [FSH_STMT_RETURN] = {0},
    [FSH_STMT_CALL] = {0}, /* its function's */
    [FSH_STMT_BARRIER] = {.together = FSH_BLOCK_SCOPE, .orders = FSH_BLOCK_SCOPE},
    [FSH_STMT_FENCE] = {0},
    [FSH_STMT_ATOMIC_ADD] = {.reads_target = true, .writes_target = true, .declares = true},
    [FSH_STMT_SHUFFLE] = {.declares = true, .together = FSH_WARP_SCOPE},
    [FSH_STMT_ASYNC_COMMIT] = {.least_capability = AMPERE},
    [FSH_STMT_ASYNC_WAIT] = {.least_capability = AMPERE},
    [FSH_STMT_LOAD_MATRIX] = {.writes_target = true,
                              .together = FSH_WARP_SCOPE,
                              .least_capability = TURING},
    [FSH_STMT_MMA] = {.reads_target = true,
                      .writes_target = true,
                      .together = FSH_WARP_SCOPE,
                      .least_capability = AMPERE},
    [FSH_STMT_TASK] = {0},
};
G_STATIC_ASSERT(G_N_ELEMENTS(effects) == FSH_STMT_KIND_COUNT);

FshEffects fsh_effects(const FshStmt *stmt)
{
    if (stmt->kind == FSH_STMT_CALL)
        return (FshEffects){.declares = stmt->variable != NULL,
                            .together = stmt->function->together,
                            .orders = stmt->function->orders};
    FshEffects found = effects[stmt->kind];
    if (stmt->is_async)
        found.least_capability = AMPERE;
    return found;
}
