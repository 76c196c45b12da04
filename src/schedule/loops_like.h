/* Gives tensors the loops of others by way of the exact graph, as nvFuser's resize scheduler does.
 * Unlike a replay, this passes slices, pads and reshapes in both directions, and gives a tensor
 * the loops along axes that it lacks, so that all of them can be inlined into one nest. */
#pragma once

#include "ir/fusion.h"

/* nvFuser's scheduleLoopDomainsLike: each of `tensors` gets loops that are exactly mapped to
 * `reference`. With `updates` they are made from its present loops, and else from its root. Inputs
 * and tensors without axes stay as they are. */
bool fsh_set_loops_like(FshFusion *fusion, FshTensorList tensors, FshAxisList reference,
                        bool updates, GError **error);

/* The positions of the tensor's loops that are mapped to the inputs of `model` or, `is_backward`,
 * to its outputs. Empty unless all of those have one. */
FshIntList fsh_loops_for(FshArena *arena, const FshFusion *fusion, const FshTensor *tensor,
                         const FshTransform *model, bool is_backward);

/* nvFuser's propagateResizeToInputs: all that the slice or pad `resized` is computed from loops
 * over its range. */
bool fsh_propagate_resize(FshFusion *fusion, FshTensor *resized, GError **error);

/* nvFuser's cancelReshapeInLoopDomains: the reshapes after `source`, and all that follows them,
 * loop over the axes from before. Those whose results are resized or reduced stay. */
bool fsh_cancel_reshapes(FshFusion *fusion, const FshTensor *source, bool keeps_innermost,
                         GError **error);
