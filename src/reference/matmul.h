/* Sums of products a tile at a time. The radii come from the norms of rows and columns alone, so
 * the inner loop is a plain matrix product. */
#pragma once

#include "reference/evaluate.h"

/* Leaves an infinite radius wherever it meets a value that is not finite. */
bool fsh_evaluate_matmul(const FshReferenceJob *job, const FshMatmul *matmul, GError **error);
/* The same for the one tile that holds `at`, unless `done` has it. `at` is 0 along `k`. */
FshEstimate fsh_matmul_element(const FshMatmul *matmul, const int64_t *at, GHashTable *done);
