/* Collects the printer's output a line at a time, and writes its types and literals. */
#pragma once

#include "kernel/printer.h"

void fsh_put(FshPrinter *printer, const char *text);
void fsh_put_format(FshPrinter *printer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Text that users may have written, made safe to stand in a `//` comment. */
void fsh_put_remark(FshPrinter *printer, const char *text);
void fsh_end_line(FshPrinter *printer, const FshStmt *statement);

/* Each line of `text`, which ends in a newline. */
void fsh_put_lines(FshPrinter *printer, const char *text);

const char *fsh_type_text(FshPrinter *printer, FshDType dtype);

/* Unless `is_exact`, a small i64 is written as an int. */
void fsh_put_literal(FshPrinter *printer, FshValue value, bool is_exact);
