/* Sums of products a tile at a time. The radii come from the norms of rows and columns alone, so
 * the inner loop is a plain matrix product. */
#pragma once

#include "reference/evaluate.h"

/* Leaves an infinite radius wherever it meets a value that is not finite. */
bool fsh_evaluate_matmul(const FshReferenceJob *job, const FshMatmul *matmul, GError **error);
