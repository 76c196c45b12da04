/* What a run found. */
#pragma once

#include "kernel/kernel.h"
#include "reference/comparison.h"
#include "reference/random_inputs.h"
#include "view/reply.h"

typedef struct {
    const FshTensor *input;
    FshDrawRange range;
} FshRedrawnInput;

typedef struct {
    const FshProgram *program;
    const char *device; /* or NULL for the simulator */
    bool was_checked;   /* for races and bad accesses */
    bool was_compared;
    FshVerdict verdict;
    FshTextList assumptions; /* of an import */
    FSH_LIST(FshRedrawnInput) redrawn;
} FshRunSummary;

void fsh_view_run(FshReply *reply, const FshRunSummary *summary);

/* Says whose values of `tensor` a `store` or `print` has given. */
void fsh_view_source_of_values(FshReply *reply, const FshTensor *tensor, bool is_from_reference);

/* The error for any verdict but "matches": what is wrong, or why it is in doubt and what would
 * settle it. */
const char *fsh_verdict_text(FshArena *arena, const FshRunSummary *summary);
