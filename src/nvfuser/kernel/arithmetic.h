/* C's operators, and the functions of numbers that nvFuser's kernels call. */
#pragma once

#include "nvfuser/kernel/translator.h"

/* The dtype in which C does arithmetic on the two. */
FshDType fsh_nv_common_dtype(FshDType a, FshDType b);
FshNvOperand fsh_nv_unary(FshNvTranslator *reader, FshOperator op, FshNvOperand operand);
FshNvOperand fsh_nv_binary(FshNvTranslator *reader, FshOperator op, FshNvOperand a, FshNvOperand b);
FshNvOperand fsh_nv_choose(FshNvTranslator *reader, const FshExpr *condition, FshNvOperand a,
                           FshNvOperand b);

/* `expf`, `max`, `__half2float` and their kin: those that are one operator of the IR. */
typedef struct {
    FshOperator op;
    bool has_dtype; /* its name decides it: the operands' for `expf`, the result's for a cast */
    FshDType dtype;
} FshNvScalarFunction;

bool fsh_nv_find_scalar_function(const char *name, FshDType index_dtype,
                                 FshNvScalarFunction *function);
/* There are as many arguments as the operator takes. A cast also takes an array. */
FshNvOperand fsh_nv_apply(FshNvTranslator *reader, FshNvScalarFunction function,
                          FshNvOperandList arguments);
