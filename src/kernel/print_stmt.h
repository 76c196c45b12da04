/* Statements as CUDA, one a line. */
#pragma once

#include "kernel/printer.h"

/* One level deeper. */
void fsh_put_block(FshPrinter *printer, FshBlock block);
