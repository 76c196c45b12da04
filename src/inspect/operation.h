/* The operators, casts and functions of an inspected expression, computed as the kernel does. */
#pragma once

#include "inspect/inspect.h"

bool fsh_check_operation(const FshNode *node, GError **error);
bool fsh_inspect_operation(const FshInspector *inspector, const FshNode *node, FshValue *value,
                           GError **error);
