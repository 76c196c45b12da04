#include "eval/expression.h"

#include "eval/arguments.h"
#include "eval/functions.h"
#include "eval/names.h"

static const struct {
    const char *symbol;
    FshOperator op;
} operators[] = {
    {"+", FSH_OP_ADD},       {"*", FSH_OP_MUL},        {"-", FSH_OP_SUB},     {"/", FSH_OP_DIV},
    {"-", FSH_OP_NEG},       {"//", FSH_OP_FLOOR_DIV}, {"**", FSH_OP_POW},    {"<", FSH_OP_LT},
    {"%", FSH_OP_REMAINDER}, {"<=", FSH_OP_LE},        {">", FSH_OP_GT},      {">=", FSH_OP_GE},
    {"==", FSH_OP_EQ},       {"!=", FSH_OP_NE},        {"&", FSH_OP_BIT_AND}, {"|", FSH_OP_BIT_OR},
    {"^", FSH_OP_BIT_XOR},   {"~", FSH_OP_BIT_NOT},    {"and", FSH_OP_AND},   {"or", FSH_OP_OR},
    {"not", FSH_OP_NOT},
};

static FshOperand evaluate_name(FshEvaluator *evaluator, const FshNode *node)
{
    FshFusion *fusion = evaluator->builder.fusion;
    FshOperand named = fsh_fusion_find(fusion, node->name);
    if (named.tensor || named.scalar)
        return named;

    FshSuggestion suggestion = {.word = node->name};
    fsh_suggest_symbols(&suggestion, fusion);
    fsh_suggest_tensors(&suggestion, fusion);
    fsh_fail_unknown(&evaluator->builder.error, "name", &suggestion,
                     "define it first, or see `show` for what there is");
    return named;
}

static bool check_may_define(FshEvaluator *evaluator, const FshNode *node)
{
    return !evaluator->defines_nothing ||
           fsh_reject(evaluator, node, "only numbers, symbols and size(T, DIM) can be used here");
}

static FshOperand evaluate_operator(FshEvaluator *evaluator, const FshNode *node)
{
    FshOperand operands[3] = {0};
    for (int i = 0; i < node->children.count; i++) {
        operands[i] = fsh_evaluate(evaluator, node->children.items[i]);
        if (evaluator->builder.error || (operands[i].tensor && !check_may_define(evaluator, node)))
            return (FshOperand){0};
    }
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (strcmp(operators[i].symbol, node->name) == 0 &&
            fsh_operator_info(operators[i].op)->arity == node->children.count)
            return fsh_build_pointwise(&evaluator->builder, operators[i].op, operands);

    if (strcmp(node->name, "@") != 0)
        (void)fsh_reject(evaluator, node, "there is no %s; use * or // with a power of 2",
                         node->name);
    else if (!operands[0].tensor || !operands[1].tensor)
        (void)fsh_reject(evaluator, node, "@ multiplies two tensors; use * to scale one");
    return fsh_tensor_operand(
        fsh_build_matmul(&evaluator->builder, operands[0].tensor, operands[1].tensor));
}

static bool refuse_function(FshEvaluator *evaluator, const FshNode *node)
{
    FshSuggestion suggestion = {.word = node->name};
    FshFunctionHelpList functions = fsh_list_functions(evaluator->builder.scratch);
    FSH_EACH (function, functions)
        fsh_suggest(&suggestion, function.name);
    fsh_fail_unknown(&evaluator->builder.error, "function", &suggestion,
                     "`help functions` lists them");
    return fsh_succeeded_at(evaluator, node->position);
}

bool fsh_evaluate_call(FshEvaluator *evaluator, const FshNode *node, FshInvocation *call)
{
    FshBuiltin *function = FSH_NEW(evaluator->builder.scratch, FshBuiltin);
    if (!fsh_find_builtin(node->name, function))
        return refuse_function(evaluator, node);
    call->function = function;
    if ((!function->takes_scalars && !check_may_define(evaluator, node)) ||
        !fsh_evaluate_arguments(evaluator, node, call))
        return false;
    for (int i = 0; i < FSH_MOST_PARAMETERS; i++)
        if (function->parameters[i].kind == FSH_TAKES_VALUE && call->arguments[i].tensor &&
            !check_may_define(evaluator, node))
            return false;

    call->result_count = 1;
    FshTensor *tensor = function->build(&evaluator->builder, call->arguments, call);
    if (tensor)
        call->results[0].tensor = tensor;
    return fsh_succeeded_at(evaluator, node->position);
}

static FshOperand evaluate_nested_call(FshEvaluator *evaluator, const FshNode *node)
{
    FshInvocation *call = FSH_NEW(evaluator->builder.scratch, FshInvocation);
    if (fsh_evaluate_call(evaluator, node, call) && call->result_count > 1)
        (void)fsh_reject(evaluator, node, "%s yields %d tensors; name them on a line of their own",
                         node->name, call->result_count);
    return call->results[0];
}

FshOperand fsh_evaluate(FshEvaluator *evaluator, const FshNode *node)
{
    FshOperand value = {0};
    switch (node->kind) {
    case FSH_NODE_NUMBER:
        return fsh_scalar_operand(fsh_literal(evaluator->builder.fusion->scalars, node->value));
    case FSH_NODE_NAME:
        value = evaluate_name(evaluator, node);
        break;
    case FSH_NODE_OPERATOR:
        value = evaluate_operator(evaluator, node);
        break;
    case FSH_NODE_CALL:
        value = evaluate_nested_call(evaluator, node);
        break;
    case FSH_NODE_LIST:
        (void)fsh_reject(evaluator, node,
                         "expected a tensor or a scalar; a list goes where a function takes one");
        break;
    case FSH_NODE_SUBSCRIPT:
        (void)fsh_reject(evaluator, node,
                         "an expression has no subscripts; use slice(T, STARTS, STOPS) for a part "
                         "of a tensor, or size(T, DIM) for a size");
        break;
    default:
        (void)fsh_reject(evaluator, node, "expected a tensor or a scalar");
    }
    return fsh_succeeded_at(evaluator, node->position) ? value : (FshOperand){0};
}
