/* Element-wise operations, with their type promotion and implicit broadcasts. */
#pragma once

#include "ir/builder.h"

/* The dtype that these operands meet in, as in PyTorch. */
FshDType fsh_common_dtype(const FshOperand *operands, int count);
