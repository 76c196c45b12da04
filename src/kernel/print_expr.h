/* Expressions as CUDA. */
#pragma once

#include "kernel/printer.h"

const char *fsh_expr_text(FshArena *arena, const FshExpr *expr);

/* A value goes where C converts it to its dtype; an argument has that very type. */
void fsh_put_value(FshPrinter *printer, const FshExpr *expr);
void fsh_put_argument(FshPrinter *printer, const FshExpr *expr);

/* How an operation is written, in the forms of operators.def; NULL if it has a helper. */
const char *fsh_cuda_spelling(const FshExpr *expr);
void fsh_put_element(FshPrinter *printer, const FshAccess *access);
void fsh_note_use(FshPrinter *printer, const FshBuffer *buffer, FshBufferUse use);
