/* Finds a tensor's index traversal. */
#pragma once

#include "lower/traversal.h"

/* Finds the nodes and steps. False if the tensor's loops do not cover it exactly. */
bool fsh_find_traversal(FshLowering *lowering, FshTensorPlan *plan);

/* The extent, in the one spelling that all exactly mapped axes share. */
const FshScalar *fsh_extent(const FshLowering *lowering, const FshAxis *axis);
