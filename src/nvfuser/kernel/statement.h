/* The statements of nvFuser's kernels. */
#pragma once

#include "nvfuser/kernel/translator.h"

/* Appends what it means to the reader's block. */
void fsh_nv_statement(FshNvTranslator *reader);
