/* A paste may declare an input, and set its allocation domain, contiguity or device afterwards. In
 * fsh those are part of the `input` statement, so the paste is read again with them known. */
#pragma once

#include "nvfuser/draft/input.h"
#include "nvfuser/source/reader.h"

/* The order and contiguity that nvFuser declares for a tensor of this shape. */
void fsh_declare_like(FshDeclaredInput *input, const FshTorchShape *shape);
/* Sets the contiguity from one flag, or from a list in memory order. False after a stop. */
bool fsh_read_contiguity(FshReader *reader, FshTerm *flags, FshDeclaredInput *input);

/* NULL for any other call, and for an allocation domain that is split or merged, which is a step
 * besides. */
FshTerm *fsh_call_input_layout(FshPasteCall *call);
/* Applies what an earlier reading found of such calls. */
void fsh_apply_later_layout(const FshDraft *draft, const char *name, FshDeclaredInput *input);
