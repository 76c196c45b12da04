/* Reads a dump line by line. A line that is none of a dump's kinds is the log around it. */
#pragma once

#include "nvfuser/dump/dump.h"

/* The text is one dump. If it has no operations, its tensors are those that it quotes. */
FshDump *fsh_dump_read(FshDumpSet *set, const FshPaste *text);
/* By its printed name; or NULL. */
FshDumpTensor *fsh_dump_tensor(const FshDump *dump, const char *name);
/* The operand of a copy, a reshape or the like; NULL if the tensor is none. */
FshDumpTensor *fsh_viewed_tensor(const FshDumpTensor *tensor);
FshTextList fsh_dump_names(FshArena *arena, FshDumpTensorList tensors);

/* The argument with this keyword, or the last one that is a list if `keyword` is NULL; or NULL. */
const FshTree *fsh_dump_argument(const FshDumpOp *op, const char *keyword);
