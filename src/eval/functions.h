/* Finds and lists functions: the element-wise operators, and the rows of the function table. */
#pragma once

#include "eval/definition.h"
#include "eval/evaluator.h"

/* Every function that an expression may call, for help and completion. */
FshFunctionHelpList fsh_list_functions(FshArena *arena);

/* These know the element-wise operators too. */
bool fsh_find_builtin(const char *name, FshBuiltin *function);
const char *fsh_builtin_signature(FshArena *arena, const FshBuiltin *function);
