/* Finds each tensor's index traversal (see plan.h), and follows it in both directions. */
#pragma once

#include "lower/lowering.h"

/* From the loops to the tensor: every index, and the predicates that keep them in range. */
void fsh_index_traversal(FshLowering *lowering, FshTensorPlan *plan);

/* The last part of that: from the logical indices to the root's, with the range of a pad. */
void fsh_index_root(FshLowering *lowering, FshTensorPlan *plan);

/* From an element to the loops: the index of each loop when `coordinates` was computed. The
 * recomputed axes take the values that they have in `context`. `missing_axis` gets one that is not
 * there. */
const FshSymIndex **fsh_slots_of(FshLowering *lowering, const FshTensorPlan *plan,
                                 FshSymIndexList coordinates, const FshTraversal *context,
                                 const FshTraversalNode **missing_axis);

/* Whether `scalar` is a multiple of `factor` under any binding. */
bool fsh_always_divides(int64_t factor, const FshScalar *scalar);
