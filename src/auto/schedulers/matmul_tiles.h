/* Reads a matrix product's sizes and layouts, and chooses its tiles by a model of their cost. */
#pragma once

#include "auto/schedulers/matmul.h"

/* Gives a product with few results and a great depth a first stage. */
bool fsh_split_products(FshAutoPlan *plan);

/* Gives an operand whose rows are not aligned a copy whose rows are. */
bool fsh_align_operands(FshAutoPlan *plan);

/* Sets each transfer's run too. */
FshMatmulPlan fsh_plan_matmul(FshAutoPlan *plan, const FshFusionGroup *group);
