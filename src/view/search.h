/* What sweep, shrink and symbolize found. */
#pragma once

#include "ir/scalar.h"
#include "view/reply.h"

typedef struct {
    const char *statement;
    int64_t passed;
    int64_t inconclusive;
    const char *doubt;         /* the error at the first of those */
    int64_t refused;           /* by `bind`, lowering or the launch check */
    const char *first_refused; /* "N=1", or NULL */
    const char *refusal;
    int64_t mended; /* under `set strict off`, each size for itself */
    const char *first_mended;
    const char *mends;
    const char *failing; /* "N=33", or NULL */
} FshSweepOutcome;

void fsh_view_sweep(FshReply *reply, const FshSweepOutcome *outcome);

typedef struct {
    const char *path;
    const char *const *statements; /* the failing one last */
    int count;
    int original_count;
    int trials;
    const char *failure; /* the small script's message */
    bool was_interrupted;
} FshShrinkOutcome;

void fsh_view_shrink(FshReply *reply, const FshShrinkOutcome *outcome);

typedef struct {
    FshScalarList symbols; /* the new ones */
    FshTextList inputs;    /* the statements that declare inputs now */
    FshTextList replaced;  /* pairs: a symbol that has gone, and what stands in its place */
    int literals_replaced;
    int literals_kept;
} FshSymbolizeOutcome;

void fsh_view_symbolize(FshReply *reply, const FshSymbolizeOutcome *outcome);
