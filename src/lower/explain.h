/* Reads lowering's records on behalf of a statement. */
#pragma once

#include "lower/lower.h"

/* The transforms that lie between the loops around `stmt` and the element that it touches in
 * `access`, from the loops on. */
FshTransformList fsh_index_transforms(FshArena *arena, const FshProgram *program,
                                      const FshStmt *stmt, const FshAccess *access);
