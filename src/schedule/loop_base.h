/* Loop domains that are set, not derived step by step. They may begin anywhere on the way from the
 * root to the logical domain, leave broadcasts out, and run along axes that the tensor lacks. */
#pragma once

#include "ir/fusion.h"

/* Whether loops over `axes`, which are the tensor's own, visit each of its elements. A resize among
 * their transforms may still cut some off, which lowering checks against the tensor's readers. */
bool fsh_covers_tensor(const FshTensor *tensor, FshAxisList axes);

/* Makes `axes` the loop domain, if they cover the tensor. Those of other tensors are borrowed. */
bool fsh_set_loop_base(FshFusion *fusion, FshTensor *tensor, FshAxisList axes, GError **error);

/* A new axis of `tensor` that is exactly mapped to `lender`, or NULL if it can have none. */
FshAxis *fsh_borrow_axis(FshFusion *fusion, FshTensor *tensor, FshAxis *lender, GError **error);

/* Inserts a loop that is mapped to nothing. */
bool fsh_add_loop(FshFusion *fusion, FshTensor *tensor, int position, int64_t extent,
                  bool is_broadcast, GError **error);

/* What stands in the history of the loops `other` where `added` stands in that of `loop`, or NULL.
 */
FshAxis *fsh_find_lender(const FshAxis *added, FshAxisList loop, FshAxisList other);
