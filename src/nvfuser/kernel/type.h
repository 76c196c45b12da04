/* The types that nvFuser's kernels spell. */
#pragma once

#include "nvfuser/kernel/translator.h"

/* "float", "nvfuser_index_t" and so on. */
bool fsh_nv_dtype(const char *word, FshDType index_dtype, FshDType *dtype);
bool fsh_nv_sees_type(const FshNvTranslator *reader);
/* With its qualifiers, and the `*`, `&` or `(*)[N]` after it. */
FshNvType fsh_nv_type(FshNvTranslator *reader);
