/* How each of nvFuser's operations is written in fsh. The rows are in operations.def. */
#pragma once

#include "nvfuser/source/reader.h"

enum { FSH_MOST_OPERANDS = 12 };

/* Adjusts the arguments, and may give another expression. NULL after a stop. */
typedef const char *FshPreparation(FshReader *reader, FshTerm **values, const char *expression);

typedef struct {
    const char *names;    /* NULL for an element-wise operation that needs no row */
    FshPasteKind dialect; /* or none, for both */
    int result_count;
    const char *parameters;
    const char *expression;
    FshPreparation *prepare;
} FshOperationRow;

bool fsh_find_operation(const FshPasteCall *call, FshOperationRow *found);

/* Those that a consumer sees; none if the term is no tensor. */
FshAxisList fsh_operand_axes(FshReader *reader, const FshTerm *term);
