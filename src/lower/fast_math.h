/* `set fast_math on`: f32 functions from the GPU's approximate instructions. */
#pragma once

#include "lower/lowering.h"

/* `op` on its operands, exact unless that is set. A function that has to name its parts does so in
 * `block`, and stays exact if that is NULL. */
const FshExpr *fsh_math_expr(FshLowering *lowering, FshBlock *block, FshOperator op,
                             const FshExpr *const *operands, FshDType dtype);
