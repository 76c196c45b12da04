/* Calls in nvFuser's kernels: of scalar functions, of lambdas and of the rows of runtime.def. */
#pragma once

#include "nvfuser/kernel/translator.h"

bool fsh_nv_is_function(const FshNvTranslator *reader, const char *name);
FshNvOperand fsh_nv_call(FshNvTranslator *reader, const FshLexeme *at, FshNvOperand function,
                         FshNvOperandList arguments);
/* `array.set(value)` */
void fsh_nv_fill(FshNvTranslator *reader, const FshLexeme *at, FshNvOperand array,
                 FshNvOperand value);
/* Declares the name at the cursor as an object. `class` is the row that sets up its members. */
void fsh_nv_construct(FshNvTranslator *reader, FshNvOperand class);
