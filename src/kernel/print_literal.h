/* Types and constants as CUDA spells them. A literal reads back as exactly its value. */
#pragma once

#include "kernel/printer.h"

const char *fsh_type_text(FshPrinter *printer, FshDType dtype);

/* Unless `is_exact`, a small i64 is written as an int. */
void fsh_put_literal(FshPrinter *printer, FshValue value, bool is_exact);
