/* Makes one operation of all that lie between a tensor and some of its ancestors. */
#pragma once

#include "ir/fusion.h"

/* Of a fold's tree, in which an operation counts once for each way that leads to it. */
enum { FSH_MOST_FOLDED = 256 };

/* Whether its operation can lie inside a fold. A lookup can only be the last. */
bool fsh_can_fold_through(const FshTensor *tensor);

/* Returns a new tensor, without a name or a schedule, which the consumers of `tensor` read in its
 * place. The tree ends at `sources` and at inputs. On failure the fusion is unchanged. */
FshTensor *fsh_fold_tensor(FshFusion *fusion, FshTensor *tensor, FshTensorList sources,
                           GError **error);
