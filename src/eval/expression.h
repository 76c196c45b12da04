/* Evaluates the nodes of an expression, left to right, into tensors and scalars. */
#pragma once

#include "eval/evaluator.h"

/* Both members of the operand are NULL after an error. */
FshOperand fsh_evaluate(FshEvaluator *evaluator, const FshNode *node);
bool fsh_evaluate_call(FshEvaluator *evaluator, const FshNode *node, FshInvocation *call);
