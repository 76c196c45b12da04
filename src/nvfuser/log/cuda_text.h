/* The few facts about a fusion that a log has only in a kernel's text. Nothing is parsed here, so
 * a kernel that does not compile still loads. */
#pragma once

#include "base/phrase.h"

/* The names of the parameters that are tensors, in order. */
FshTextList fsh_tensor_parameters(FshArena *arena, const char *cuda);
bool fsh_body_names(const char *cuda, const char *tensor);
/* Whether its indices have 64 bits. */
bool fsh_has_wide_indices(const char *cuda);
/* From each tensor that is assigned a choice to the value in its last arm: for a pad, what it fills
 * in. That is a number as fsh spells it, or one of `scalars`, which name the scalar parameters. */
GHashTable *fsh_pad_fills(FshArena *arena, const char *cuda, FshTextList scalars);
