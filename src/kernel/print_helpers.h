/* The types and small device functions that stand in for CUDA's headers. Only those that a program
 * uses are printed. */
#pragma once

#include "kernel/printer.h"

void fsh_need_helper(FshPrinter *printer, FshHelper helper);
void fsh_need_narrow_helper(FshPrinter *printer, FshDType dtype, FshNarrowHelper helper);

/* The device function that does `op` on operands of `dtype`. */
void fsh_put_operator_name(FshPrinter *printer, FshOperator op, FshDType dtype);
void fsh_put_load_matrix_name(FshPrinter *printer, int count, bool is_transposed);
void fsh_put_needed_helpers(FshPrinter *printer);
