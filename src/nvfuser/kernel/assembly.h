/* The inline assembly of nvFuser's kernels. */
#pragma once

#include "nvfuser/kernel/translator.h"

/* The rest of a statement that begins with `asm`. */
void fsh_nv_assembly(FshNvTranslator *reader);
