/* The statements of a tensor-core nest: ldmatrix for each fragment, then mma.sync for each pair. */
#pragma once

#include "lower/tensor_cores.h"

/* Appends what replaces `stmt`. Returns false, having appended nothing, if it is no such nest. */
bool fsh_lower_mma(FshLowering *lowering, FshBlock *block, const FshStmt *stmt);
