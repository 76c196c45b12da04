/* Lowers a fold: each node of its tree gets a plan without loops or storage. */
#pragma once

#include "lower/lowering.h"

/* Gives each of the plan's reads its coordinates, and the pads that it lies inside. */
void fsh_trace_fold(FshLowering *lowering, FshTensorPlan *plan);
/* One element, from a value for each read. */
const FshExpr *fsh_folded_expr(FshLowering *lowering, FshTensorPlan *plan, FshExprList operands);
