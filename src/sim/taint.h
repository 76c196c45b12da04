/* Follows values that come from unset memory, in kernels that may compute on them. */
#pragma once

#include "sim/block.h"

enum { FSH_WIDEST_ACCESS = 32 }; /* elements */

/* A read has found `kind` of fault. If the place holds a tainted value instead, `key` stands for
 * the place, and otherwise it is NULL. Taints the lane's element, or yields false after an alarm.
 */
bool fsh_taint_read(FshBlockState *block, const FshSite *site, FshLaneElement at, FshFaultKind kind,
                    const void *key);
/* Whether a store's value is tainted. If so, the place `key` takes the taint over. */
bool fsh_pass_taint(FshBlockState *block, FshLaneElement at, const void *key);
/* False after an alarm if the first `width` elements of any active lane are tainted. */
bool fsh_demand_untainted(FshBlockState *block, int width);
/* Between the lanes of `mask` and their partners in a shuffle. */
void fsh_shuffle_taints(FshBlockState *block, const FshMask *mask, int distance);
/* Whether what is stored there outlives the kernel. */
bool fsh_is_result(const FshBuffer *buffer);
