#include "kernel/expr.h"

typedef struct {
    FshLeafReader read;
    void *data;
    GHashTable *known; /* made when first needed */
} Evaluation;

static FshValue evaluate(Evaluation *evaluation, const FshExpr *expr);

static FshValue evaluate_operation(Evaluation *evaluation, const FshExpr *expr)
{
    FshValue operands[3] = {evaluate(evaluation, expr->operands[0])};
    if (expr->op == FSH_OP_WHERE)
        return evaluate(evaluation, expr->operands[operands[0].integer ? 1 : 2]);
    if ((expr->op == FSH_OP_AND && !operands[0].integer) ||
        (expr->op == FSH_OP_OR && operands[0].integer))
        return operands[0];
    for (int i = 1; i < fsh_operator_info(expr->op)->arity; i++)
        operands[i] = evaluate(evaluation, expr->operands[i]);
    return fsh_operator_apply(expr->op, operands, expr->dtype);
}

static FshValue evaluate_once(Evaluation *evaluation, const FshExpr *expr)
{
    if (!evaluation->known)
        evaluation->known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const FshValue *known = g_hash_table_lookup(evaluation->known, expr);
    if (known)
        return *known;
    FshValue value = evaluate_operation(evaluation, expr);
    g_hash_table_insert(evaluation->known, (void *)expr, g_memdup2(&value, sizeof value));
    return value;
}

static FshValue evaluate(Evaluation *evaluation, const FshExpr *expr)
{
    if (expr->kind == FSH_EXPR_CONSTANT)
        return expr->value;
    if (fsh_is_long_expr(expr))
        return evaluate_once(evaluation, expr);
    if (expr->kind == FSH_EXPR_OPERATION)
        return evaluate_operation(evaluation, expr);
    if (expr->kind == FSH_EXPR_VARIABLE && expr->variable->is_argument)
        return expr->variable->argument_value;
    return evaluation->read(expr, evaluation->data);
}

FshValue fsh_expr_evaluate(const FshExpr *expr, FshLeafReader read, void *data)
{
    Evaluation evaluation = {read, data, NULL};
    FshValue value = evaluate(&evaluation, expr);
    g_clear_pointer(&evaluation.known, g_hash_table_unref);
    return value;
}
