/* A resize between a tensor's logical axes and its loops may leave elements uncomputed. */
#pragma once

#include "lower/lowering.h"

/* The first step of the traversal that leaves any element out, or NULL. */
const FshTraversalStep *fsh_find_cut(const FshLowering *lowering, const FshTraversal *traversal);

/* Whether the output of the resize `step` has a trip `index`, wherever `reader` reads. */
bool fsh_resize_keeps(const FshLowering *lowering, const FshTraversalStep *step,
                      const FshSymIndex *index, const FshTraversal *reader);

/* Where symbolic amounts leave nothing out at the present sizes, lowering->kernel relies on that.
 */
void fsh_require_uncut_loops(FshLowering *lowering);
