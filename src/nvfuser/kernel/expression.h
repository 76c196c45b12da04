/* The expressions of nvFuser's kernels. Assignments are statements. */
#pragma once

#include "nvfuser/kernel/translator.h"

FshNvOperand fsh_nv_expression(FshNvTranslator *reader);
/* One that may not hold a call which needs statements, since it is evaluated more than once. */
FshNvOperand fsh_nv_pure_expression(FshNvTranslator *reader);
/* Between `<` and `>`; none if the reader is not at a `<`. */
FshNvOperandList fsh_nv_template_arguments(FshNvTranslator *reader);
/* The operator of a sign such as "+" or "<<". */
bool fsh_nv_find_sign(const char *sign, FshOperator *op);
/* A number, with the dtype that C gives it. */
FshValue fsh_nv_literal(const FshLexeme *lexeme);
