/* Finds each tensor's index traversal (see plan.h), and follows it in both directions. */
#pragma once

#include "lower/lowering.h"

/* From the loops to the tensor: every index, and the predicates that keep them in range. */
void fsh_index_traversal(FshLowering *lowering, FshTensorPlan *plan);

/* The last part of that: from the logical indices to the root's, with the range of a pad. */
void fsh_index_root(FshLowering *lowering, FshTensorPlan *plan);

/* Each may be NULL. */
typedef struct {
    const FshTraversalNode *empty_axis; /* a recomputed one that the context lacks */
    const FshTraversalStep *cut;        /* a resize that may leave the element out */
} FshSlotObstacles;

/* From an element to the loops: the index of each loop when `coordinates` was computed. The
 * recomputed axes take the values that they have in `context`. */
const FshSymIndex **fsh_slots_of(FshLowering *lowering, const FshTensorPlan *plan,
                                 FshSymIndexList coordinates, const FshTraversal *context,
                                 FshSlotObstacles *obstacles);

/* Whether `scalar` is a multiple of `factor` under any binding. */
bool fsh_always_divides(int64_t factor, const FshScalar *scalar);
