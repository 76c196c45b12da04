/* What `set fast_math on` adds to the radii. */
#pragma once

#include "ir/operator.h"
#include "reference/lazy_array.h"

/* `results` has the operator's ordinary estimates on these operands. */
void fsh_allow_for_fast_math(FshOperator op, FshDType dtype, const FshEstimates *const *operands,
                             int count, FshEstimates *results);
