/* Evaluates what the user types against a paused kernel. */
#pragma once

#include "ir/fusion.h"
#include "lang/syntax.h"
#include "sim/recall.h"

typedef struct {
    const FshFusion *fusion;
    FshViewpoint viewpoint;
    /* For recalling elements of local and shared tensors, which replays the block. NULL where that
     * cannot be done. */
    FshDebugger *debugger;
} FshInspector;

/* Where something exists but holds no value, the error is FSH_ERROR_FAULT and says why not. */
bool fsh_inspect_value(const FshInspector *inspector, const FshNode *node, FshValue *value,
                       GError **error);

/* The same for an expression of the kernel itself. */
bool fsh_inspect_expr(const FshInspector *inspector, const FshExpr *expr, FshValue *value,
                      GError **error);

/* Fails on a name that means nothing anywhere in the program. */
bool fsh_check_names(const FshInspector *inspector, const FshNode *node, GError **error);
