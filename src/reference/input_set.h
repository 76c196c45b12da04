/* The values of a fusion's inputs for its runs, and the reference's outputs on them. */
#pragma once

#include "reference/random_inputs.h"
#include "reference/reference.h"

typedef struct FshInputSet FshInputSet;

/* `job.inputs` has those that the user loaded, and NULL for the others, which are drawn. Fails if
 * an index is out of range. */
FshInputSet *fsh_input_set_new(FshReferenceJob job, uint64_t seed, GError **error);
void fsh_input_set_free(FshInputSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshInputSet, fsh_input_set_free)

/* A job for single elements, whose random inputs are drawn as they are read. `job.inputs` is as
 * above. What it needs goes into `arena`. */
bool fsh_draw_on_demand(FshArena *arena, FshReferenceJob *job, uint64_t seed, GError **error);

/* Whether the input's values are random, and not the user's own. */
bool fsh_is_drawn_at_random(const FshInputSet *set, const FshTensor *input);

/* With every input. */
FshReferenceJob fsh_input_set_job(const FshInputSet *set);

/* The outputs. The first call draws inputs again, from other ranges, where that makes more of the
 * outputs finite. */
const FshReference *fsh_input_set_reference(FshInputSet *set, GError **error);

/* The two below need that call first. */

/* Whether most of an output is NaN or infinite because of values that were drawn. */
bool fsh_is_mostly_not_finite(const FshInputSet *set, const FshTensor *output);
/* False if the input has its usual range, or the user's values. */
bool fsh_was_redrawn(const FshInputSet *set, const FshTensor *input, FshDrawRange *range);
