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
    bool is_from_nvfuser;      /* the fusion was pasted */
    bool has_nvfusers_kernels; /* the session has, whether or not they ran */
    FshVerdict verdict;
    FshTextList assumptions; /* of an import */
    FSH_LIST(FshRedrawnInput) redrawn;
} FshRunSummary;

/* Before the run, so that a fault has it too: the launches, and whose they are. */
void fsh_view_launches(FshReply *reply, const FshRunSummary *summary);
void fsh_view_run(FshReply *reply, const FshRunSummary *summary);

/* Says whose values of `tensor` a `store` or `print` has given. */
void fsh_view_source_of_values(FshReply *reply, const FshTensor *tensor, bool is_from_reference);

/* The error for any verdict but "matches": what is wrong, or why it is in doubt and what would
 * settle it. */
const char *fsh_verdict_text(FshArena *arena, const FshRunSummary *summary);
