/* The value of one element of an op that reduces nothing. */
#pragma once

#include "lower/lowering.h"

/* Makes a table's looked-up coordinate readable. It must come before any address of the op. */
void fsh_resolve_lookup(FshLowering *lowering, const FshTensorPlan *plan);

/* A load for each tensor operand, and the value of each scalar one. */
FshExprList fsh_operand_exprs(FshLowering *lowering, const FshTensorPlan *plan);

/* A call that the value needs goes to `block`. */
const FshExpr *fsh_element_expr(FshLowering *lowering, FshBlock *block, FshTensorPlan *plan,
                                FshExprList operands);

/* Whether the value is just the first operand. */
bool fsh_is_copy(const FshTensorPlan *plan);

/* Appends the guarded stores of one element. */
void fsh_lower_compute_task(FshLowering *lowering, FshBlock *block, FshTensorPlan *plan);
