/* The rules of rounding.h, on a run of elements at a time. */
#pragma once

#include "reference/lazy_array.h"
#include "reference/rounding.h"

void fsh_cast_run(const FshEstimates *operand, int count, FshDType from, FshDType to,
                  FshEstimates *results);

/* `results` is none of the operands. `dtype` is as for fsh_estimate_apply(). */
void fsh_apply_to_run(FshOperator op, FshDType dtype, const FshEstimates *const *operands,
                      int count, FshEstimates *results);

/* What one element of the operator costs, where an addition costs 1. */
int fsh_operator_cost(FshOperator op, FshDType dtype);
