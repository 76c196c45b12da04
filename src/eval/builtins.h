/* The functions that definitions call: a row each, and the glue from its arguments to the core. */
#pragma once

#include "eval/evaluator.h"

/* The last row has no name. */
extern const FshBuiltin fsh_builtins[];
