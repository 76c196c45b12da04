/* Conversions, subscripts and assignment, on the kernel reader's operands. Errors point at the
 * lexeme that was read last. */
#pragma once

#include "nvfuser/kernel/translator.h"

static inline FshNvOperand fsh_nv_value(const FshExpr *expr)
{
    return (FshNvOperand){.kind = FSH_NV_IS_SCALAR, .expr = expr};
}

/* Tuples are short, and do not nest. */
FshNvOperand fsh_nv_tuple(FshNvTranslator *reader, FshNvOperandList items);
/* Whether the sizes and the launch decide it, or where it points. */
bool fsh_nv_is_constant(FshNvOperand operand);
FshNvOperand fsh_nv_integer(FshNvTranslator *reader, int64_t value);
FshNvOperand fsh_nv_pointer_to(FshNvTranslator *reader, FshBuffer *buffer);
void fsh_nv_fail_wanting(FshNvTranslator *reader, const char *wanted, FshNvOperand found);

const FshExpr *fsh_nv_scalar(FshNvTranslator *reader, FshNvOperand operand);
const FshExpr *fsh_nv_scalar_as(FshNvTranslator *reader, FshNvOperand operand, FshDType dtype);
/* An integer as an i32 or an i64. */
const FshExpr *fsh_nv_index(FshNvTranslator *reader, FshNvOperand operand);
/* `what` names it in the error if the sizes and the launch do not decide it. */
int64_t fsh_nv_constant(FshNvTranslator *reader, FshNvOperand operand, const char *what);
/* What a pointer or an array points at. False after an error. */
bool fsh_nv_access(FshNvTranslator *reader, FshNvOperand operand, FshAccess *access);
/* A tuple's items, a short array's elements, or any other operand alone. */
FshNvOperandList fsh_nv_items(FshNvTranslator *reader, FshNvOperand operand);

FshNvOperand fsh_nv_convert(FshNvTranslator *reader, FshNvOperand operand, FshNvType type);
/* `pointer` + `count`, for all that can be moved so. */
FshNvOperand fsh_nv_advance(FshNvTranslator *reader, FshNvOperand pointer, const FshExpr *count);
FshNvOperand fsh_nv_subscript(FshNvTranslator *reader, FshNvOperand base, FshNvOperand index);
FshNvOperand fsh_nv_dereference(FshNvTranslator *reader, FshNvOperand pointer);
FshNvOperand fsh_nv_address_of(FshNvTranslator *reader, FshNvOperand place);
void fsh_nv_assign(FshNvTranslator *reader, FshNvOperand place, FshNvOperand value);
/* Evaluates it here, under `name`, and returns what gives that value from now on. */
FshNvOperand fsh_nv_keep(FshNvTranslator *reader, const char *name, FshNvOperand value,
                         bool is_mutable);
