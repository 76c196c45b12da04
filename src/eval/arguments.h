/* Matches a call's arguments to a function's parameters, and evaluates each as its kind. */
#pragma once

#include "eval/evaluator.h"

/* `subject` names the argument in messages. */
bool fsh_evaluate_argument(FshEvaluator *evaluator, const FshNode *node, FshParameterKind kind,
                           const char *subject, FshArgument *argument);
bool fsh_evaluate_arguments(FshEvaluator *evaluator, const FshNode *node, FshInvocation *call);
