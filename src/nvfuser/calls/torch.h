/* What the reader needs of PyTorch's tensors besides their calls. */
#pragma once

#include "nvfuser/source/reader.h"

/* One of `a` and `b` is a tensor; `b` is NULL for a unary sign. A sign such as "+=" works in place.
 * Never NULL. */
FshTerm *fsh_fold_arrays(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b);

/* A copy of a list, whose tensors later writes leave alone. */
FshTerm *fsh_torch_snapshot(FshReader *reader, const FshTerm *list);

/* Makes the values of a tensor, and of every view of its storage, unknown from here on. */
void fsh_torch_spoil(FshReader *reader, const FshTerm *array, const char *reason);

FshTerm *fsh_call_torch(FshPasteCall *call);
