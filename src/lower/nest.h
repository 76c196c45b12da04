/* A kernel's loop tree. */
#pragma once

#include "lower/lowering.h"

/* Makes the loops of lowering->kernel, and sorts its ops into them. False after a diagnosis. */
bool fsh_build_nest(FshLowering *lowering);

/* Whether more than one op has an axis in the loop. */
bool fsh_loop_is_shared(const FshLoop *loop);
bool fsh_encloses(const FshLoop *loop, const FshNest *nest);
FshLoop *fsh_common_loop(FshLoop *loop, const FshNest *nest);
/* The child of `loop` that is, or holds, `nest`. */
FshNest *fsh_child_towards(const FshLoop *loop, FshNest *nest);
/* The loops inside `outer` that are around `nest`, outermost first. */
FshLoopList fsh_loops_between(FshArena *arena, const FshLoop *outer, const FshNest *nest);
/* The position of the loop among the tensor's own, or -1. */
int fsh_nest_position(const FshTensorPlan *plan, const FshLoop *loop);
/* Whether the loop tells the tensor's elements, or what it reduces, apart. */
bool fsh_loop_is_in_traversal(const FshTensorPlan *plan, const FshLoop *loop);
