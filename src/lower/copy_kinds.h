/* Copies that ask for an instruction of their own. */
#pragma once

#include "lower/lowering.h"

/* Refuses a kind that fsh has no instruction for, or that does not suit the copy's two ends. */
bool fsh_check_copy_kind(FshLowering *lowering, const FshOp *op, GError **error);

/* Turns `stmt` into a cp.async, if it is a copy that one can make. */
bool fsh_make_async(const FshProgram *program, FshStmt *stmt);
