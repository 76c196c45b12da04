#include "sim/workload.h"

typedef struct {
    const FshKernel *kernel;
    GHashTable *values; /* FshVariable to FshValue, for the integers that bounds are made of */
} Estimator;

static FshValue read_leaf(const FshExpr *leaf, void *data)
{
    const Estimator *estimator = data;
    const FshValue *known = leaf->kind == FSH_EXPR_VARIABLE
                                ? g_hash_table_lookup(estimator->values, leaf->variable)
                                : NULL;
    if (leaf->kind == FSH_EXPR_HARDWARE_SIZE)
        return (FshValue){.dtype = leaf->dtype, .integer = estimator->kernel->dims[leaf->hardware]};
    return known ? *known : (FshValue){.dtype = leaf->dtype};
}

static void assume(Estimator *estimator, const FshVariable *variable, const FshExpr *expr)
{
    if (fsh_dtype_is_real(expr->dtype))
        return;
    FshValue value = fsh_expr_evaluate(expr, read_leaf, estimator);
    g_hash_table_insert(estimator->values, (void *)variable, g_memdup2(&value, sizeof value));
}

static double integer_or(Estimator *estimator, const FshExpr *expr, double absent)
{
    return expr ? (double)fsh_expr_evaluate(expr, read_leaf, estimator).integer : absent;
}

static FshWorkload block_workload(Estimator *estimator, FshBlock block);

static FshWorkload inner_workload(Estimator *estimator, const FshStmt *stmt)
{
    if (stmt->kind == FSH_STMT_LET && stmt->value)
        assume(estimator, stmt->variable, stmt->value);
    if (stmt->function) {
        for (int i = 0; i < stmt->arguments.count; i++)
            assume(estimator, stmt->function->parameters.items[i], stmt->arguments.items[i]);
        return block_workload(estimator, stmt->function->body);
    }
    FshWorkload body = block_workload(estimator, stmt->body);
    if (stmt->kind != FSH_STMT_FOR) {
        FshWorkload otherwise = block_workload(estimator, stmt->otherwise);
        return otherwise.statements > body.statements ? otherwise : body;
    }
    double span = integer_or(estimator, stmt->value, 1) - integer_or(estimator, stmt->start, 0);
    double step = integer_or(estimator, stmt->step, 1);
    double trips = MAX(span / MAX(step, 1), 1);
    return (FshWorkload){trips * body.statements, trips * body.repeats + trips - 1};
}

static FshWorkload block_workload(Estimator *estimator, FshBlock block)
{
    FshWorkload sum = {0};
    FSH_EACH (stmt, block) {
        FshWorkload inner = inner_workload(estimator, stmt);
        sum.statements += 1 + inner.statements;
        sum.repeats += inner.repeats;
    }
    return sum;
}

FshWorkload fsh_thread_workload(const FshKernel *kernel)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return block_workload(&(Estimator){kernel, values}, kernel->body);
}
