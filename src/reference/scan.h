/* Scans: each element is judged as the reduction of those up to it. */
#pragma once

#include "reference/lazy_array.h"

FshLazyArray *fsh_evaluate_scan(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                                GError **error);
