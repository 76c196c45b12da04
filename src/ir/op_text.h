/* The words of the definitions that a user would type. */
#pragma once

#include "ir/notation.h"

/* The function that reduces by `op`: "sum", "nanmax". */
const char *fsh_reduction_name(FshOperator op);

const char *fsh_op_text(FshArena *arena, const FshOp *op); /* T3 = sum(T2, [1]) */
