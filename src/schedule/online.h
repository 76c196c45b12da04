/* Online softmax: a maximum, and the sum of exponentials that is shifted by it, in one pass. */
#pragma once

#include "ir/fusion.h"

/* M, if `sum` is sum(exp(X - M)) where M is the maximum of X along the same axes. Else NULL.
 * The shift may also be where(M == -inf, 0, M); the `op` of the online op is then FSH_OP_WHERE. */
FshTensor *fsh_peak_of(const FshTensor *sum);

/* Makes two siblings, without names or a schedule, which the consumers of that maximum and of `sum`
 * read in their place. On failure the fusion is unchanged. */
bool fsh_online(FshFusion *fusion, FshTensor *sum, FshTensor **results, GError **error);
