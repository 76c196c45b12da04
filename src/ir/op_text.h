/* The words of the definitions that a user would type. */
#pragma once

#include "ir/operator.h"

/* The function that reduces by `op`: "sum", "nanmax". */
const char *fsh_reduction_name(FshOperator op);
