/* A sum of products whose innermost loops have the shape of one mma.sync m16n8k16:
 *
 *   [..., TIDx = merge(8 rows, 4 column pairs), ..., 2 rows, 2 columns, 16 reduced]
 *
 * with the products and everything back to two shared tiles of halves inlined into them. The
 * schedule means the same without `tensor_cores`; this only swaps that nest for the instruction. */
#pragma once

#include "lower/lowering.h"

struct FshMma {
    FshTensorPlan *sum;
    FshRead *tiles[2];  /* of the operands along the rows and along the columns */
    FshLoop *pairs[2];  /* the 2 rows and the 2 columns */
    FshLoop *depth;     /* the 16 reduced */
    FshLoopList around; /* kept loops around those, over which fragments are loaded once */
};

/* Appends what replaces `stmt`. Returns false, having appended nothing, if it is no such nest. */
bool fsh_lower_mma(FshLowering *lowering, FshBlock *block, const FshStmt *stmt);
