/* Reductions. A result is computed from the operand of its first rfactor stage, as it was defined,
 * so that it does not depend on how rfactor divided the work. */
#pragma once

#include "reference/evaluate.h"

FshReductionStages fsh_plan_reduction(FshArena *arena, const FshReferenceJob *job, const FshOp *op);

/* `results` gets a new lazy array for each output, even if it fails. */
bool fsh_evaluate_reduction(const FshReferenceJob *job, const FshReductionStages *reduction,
                            GPtrArray *operands, FshLazyArray **results, GError **error);

/* Whether its error depends on the order of its additions. */
bool fsh_is_real_sum(const FshOp *op);

/* One element of each output, whose radius also covers a rehearsal in the kernel's own order. */
void fsh_reassess_reduction(const FshReferenceJob *job, const FshReductionStages *reduction,
                            const GPtrArray *operands, const int64_t *at, FshEstimate *results);
