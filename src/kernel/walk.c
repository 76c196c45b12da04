#include "kernel/walk.h"

#include "kernel/algebra.h"
#include "kernel/effects.h"

void fsh_visit_stmts(FshBlock block, FshStmtVisitor visit, void *data)
{
    FSH_EACH (stmt, block) {
        visit(stmt, data);
        fsh_visit_stmts(stmt->body, visit, data);
        fsh_visit_stmts(stmt->otherwise, visit, data);
    }
}

bool fsh_stmt_contains(const FshStmt *stmt, FshStmtTest holds, const void *data)
{
    if (FSH_ANY(inner, stmt->body, fsh_stmt_contains(inner, holds, data)))
        return true;
    return FSH_ANY(inner, stmt->otherwise, fsh_stmt_contains(inner, holds, data)) ||
           holds(stmt, data);
}

int fsh_expr_parts(const FshExpr *expr, const FshExpr **parts)
{
    if (expr->kind == FSH_EXPR_LOAD) {
        parts[0] = expr->access.index;
        return 1;
    }
    int count = 0;
    for (; count < 3 && expr->operands[count]; count++)
        parts[count] = expr->operands[count];
    return count;
}

typedef struct {
    FshAccessVisitor visit;
    void *data;
    GHashTable *seen; /* the long expressions; made when first needed */
} AccessWalk;

static void visit_loads(AccessWalk *walk, const FshExpr *expr)
{
    if (!expr || expr->is_stable)
        return;
    if (fsh_is_long_expr(expr)) {
        if (!walk->seen)
            walk->seen = g_hash_table_new(NULL, NULL);
        if (!g_hash_table_add(walk->seen, (void *)expr))
            return;
    }
    const FshExpr *parts[3];
    for (int i = fsh_expr_parts(expr, parts) - 1; i >= 0; i--)
        visit_loads(walk, parts[i]);
    if (expr->kind == FSH_EXPR_LOAD)
        walk->visit(expr->access, false, walk->data);
}

static void visit_access(AccessWalk *walk, FshAccess access, bool is_write)
{
    if (!access.index)
        return;
    visit_loads(walk, access.index);
    walk->visit(access, is_write, walk->data);
}

void fsh_visit_accesses(const FshStmt *stmt, FshAccessVisitor visit, void *data)
{
    AccessWalk walk = {visit, data, NULL};
    visit_loads(&walk, stmt->value);
    FSH_EACH (argument, stmt->arguments)
        visit_loads(&walk, argument);
    visit_access(&walk, stmt->source, false);
    visit_access(&walk, stmt->second_source, false);
    visit_access(&walk, stmt->target, fsh_effects(stmt).writes_target);
    FSH_EACH (buffer, stmt->buffers)
        visit((FshAccess){.buffer = buffer}, true, data);
    g_clear_pointer(&walk.seen, g_hash_table_unref);
}

static FshExprList map_list(FshKernelBuilder *builder, FshExprList list, FshExprMap map, void *data)
{
    return FSH_COLLECT(FshExprList, builder->arena, expr, list, map(expr, data));
}

void fsh_map_exprs(FshKernelBuilder *builder, FshStmt *stmt, FshExprMap map, void *data)
{
    const FshExpr **places[] = {&stmt->start,        &stmt->step,
                                &stmt->source.index, &stmt->second_source.index,
                                &stmt->value,        &stmt->target.index};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (*places[i])
            *places[i] = map(*places[i], data);
    stmt->arguments = map_list(builder, stmt->arguments, map, data);
}

void fsh_visit_variables(const FshExpr *expr, GHashTable *seen, FshVariableVisitor visit,
                         void *data)
{
    if (!g_hash_table_add(seen, (void *)expr))
        return;
    if (expr->kind == FSH_EXPR_VARIABLE)
        visit(expr->variable, data);
    const FshExpr *parts[3];
    int count = fsh_expr_parts(expr, parts);
    for (int i = 0; i < count; i++)
        fsh_visit_variables(parts[i], seen, visit, data);
}

typedef struct {
    FshKernelBuilder *builder;
    const FshVariable *variable;
    const FshExpr *value;
    GHashTable *done;
} Substitution;

static const FshExpr *substitute(const FshExpr *expr, void *data)
{
    Substitution *substitution = data;
    if (expr->kind == FSH_EXPR_VARIABLE)
        return expr->variable == substitution->variable ? substitution->value : expr;
    if (expr->kind != FSH_EXPR_LOAD && expr->kind != FSH_EXPR_OPERATION)
        return expr;
    const FshExpr *result = g_hash_table_lookup(substitution->done, expr);
    if (result)
        return result;

    FshKernelBuilder *builder = substitution->builder;
    const FshExpr *parts[3] = {0};
    int count = fsh_expr_parts(expr, parts);
    for (int i = 0; i < count; i++)
        parts[i] = substitute(parts[i], data);
    if (expr->kind == FSH_EXPR_LOAD) {
        FshExprList coordinates = map_list(builder, expr->access.coordinates, substitute, data);
        result = fsh_load(builder, (FshAccess){expr->access.buffer, parts[0], coordinates});
    } else {
        result = fsh_rebuild(builder, expr, parts);
    }
    g_hash_table_insert(substitution->done, (void *)expr, (void *)result);
    return result;
}

const FshExpr *fsh_substitute(FshKernelBuilder *builder, const FshExpr *expr,
                              const FshVariable *variable, const FshExpr *value)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    return substitute(expr, &(Substitution){builder, variable, value, done});
}

static void substitute_in_stmt(FshStmt *stmt, void *data)
{
    FshKernelBuilder *builder = ((Substitution *)data)->builder;
    fsh_map_exprs(builder, stmt, substitute, data);
    FshAccess *accesses[] = {&stmt->target, &stmt->source, &stmt->second_source};
    for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++)
        accesses[i]->coordinates = map_list(builder, accesses[i]->coordinates, substitute, data);
}

void fsh_substitute_in_block(FshKernelBuilder *builder, FshBlock block, const FshVariable *variable,
                             const FshExpr *value)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    fsh_visit_stmts(block, substitute_in_stmt, &(Substitution){builder, variable, value, done});
}

FshStmt *fsh_append_clone(FshKernelBuilder *builder, FshBlock *block, const FshStmt *stmt)
{
    FshStmt *clone = fsh_append_copy_of(builder, block, stmt);
    FSH_EACH (inner, stmt->body)
        fsh_append_clone(builder, &clone->body, inner);
    FSH_EACH (inner, stmt->otherwise)
        fsh_append_clone(builder, &clone->otherwise, inner);
    return clone;
}
