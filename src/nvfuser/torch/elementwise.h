/* PyTorch's conversions, copies and element-wise operations, in place or not. */
#pragma once

#include "nvfuser/source/reader.h"

/* `call->self` is a tensor. NULL for another call, or for arguments that are not followed. */
FshTerm *fsh_call_torch_elementwise(FshPasteCall *call);

/* The operation that a name or a sign stands for, on tensors and numbers; or NULL. `b` is NULL for
 * a unary one. */
FshTerm *fsh_torch_operate(FshReader *reader, const char *name, const FshTerm *a, const FshTerm *b);

/* Copies a tensor or a number into `target`, and yields that; or NULL. */
FshTerm *fsh_torch_assign(FshReader *reader, FshTerm *target, const FshTerm *source);
/* The same for the result of an operation in place, which may be NULL. */
FshTerm *fsh_torch_update(FshReader *reader, FshTerm *target, const FshTerm *result);
