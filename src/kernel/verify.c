#include "kernel/verify.h"

#include "kernel/effects.h"

typedef struct {
    /* The scope that declares each variable and buffer, by id. Scopes count from 1. */
    int *variable_scopes;
    int *buffer_scopes;
    int *expr_scopes; /* where each expression was last checked */
    const FshFunction *function;
    int loop_depth;
    GArray *is_open; /* of bool, by scope */
    int scope;
    const char *fault;
    const char *culprit;
} Verifier;

static void require(Verifier *verifier, bool holds, const char *culprit, const char *fault)
{
    if (!holds && !verifier->fault) {
        verifier->fault = fault;
        verifier->culprit = culprit;
    }
}

static bool is_open(const Verifier *verifier, int scope)
{
    return g_array_index(verifier->is_open, bool, scope);
}

static void check_expr(Verifier *verifier, const FshExpr *expr);

static void check_access(Verifier *verifier, FshAccess access)
{
    if (!access.index)
        return;
    const FshBuffer *buffer = access.buffer;
    check_expr(verifier, access.index);
    require(verifier,
            (buffer->memory != FSH_LOCAL && buffer->role != FSH_BUFFER_VIEW) ||
                is_open(verifier, verifier->buffer_scopes[buffer->id]),
            buffer->name, "is used outside its scope");
    require(verifier, access.index->dtype == FSH_I32 || access.index->dtype == FSH_I64,
            buffer->name, "has an index that is no integer");
}

static void check_expr(Verifier *verifier, const FshExpr *expr)
{
    if (!expr || is_open(verifier, verifier->expr_scopes[expr->id]))
        return;
    if (expr->kind == FSH_EXPR_VARIABLE && !expr->variable->is_argument)
        require(verifier, is_open(verifier, verifier->variable_scopes[expr->variable->id]),
                expr->variable->name, "is used outside its scope");
    check_access(verifier, expr->access);
    for (int i = 0; i < 3 && expr->operands[i]; i++) {
        check_expr(verifier, expr->operands[i]);
        if (i > (expr->op == FSH_OP_WHERE))
            require(verifier, expr->operands[i]->dtype == expr->operands[i - 1]->dtype,
                    fsh_operator_info(expr->op)->name, "has operands of two dtypes");
    }
    verifier->expr_scopes[expr->id] = verifier->scope;
}

static void check_block(Verifier *verifier, FshBlock block, FshVariableList declared);

static void check_stmt(Verifier *verifier, FshStmt *stmt)
{
    check_expr(verifier, stmt->value);
    check_expr(verifier, stmt->start);
    check_expr(verifier, stmt->step);
    check_access(verifier, stmt->target);
    check_access(verifier, stmt->source);
    check_access(verifier, stmt->second_source);
    FSH_EACH (argument, stmt->arguments)
        check_expr(verifier, argument);

    bool is_loop = stmt->kind == FSH_STMT_FOR || stmt->kind == FSH_STMT_WHILE;
    if (is_loop || stmt->kind == FSH_STMT_IF) {
        verifier->loop_depth += is_loop;
        check_block(verifier, stmt->body,
                    (FshVariableList){&stmt->variable, stmt->kind == FSH_STMT_FOR, 0});
        check_block(verifier, stmt->otherwise, (FshVariableList){0});
        verifier->loop_depth -= is_loop;
    } else if (stmt->kind == FSH_STMT_BREAK) {
        require(verifier, verifier->loop_depth > 0, "a break", "is in no loop");
    } else if (stmt->kind == FSH_STMT_RETURN) {
        const FshFunction *function = verifier->function;
        require(verifier, !stmt->value == !(function && function->has_result), "a return",
                "does not suit its function");
    } else if (stmt->kind == FSH_STMT_DECLARE) {
        const FshBuffer *buffer = stmt->target.buffer;
        const FshBuffer *storage = buffer->storage;
        verifier->buffer_scopes[buffer->id] = verifier->scope;
        require(verifier,
                !storage || storage->memory != FSH_LOCAL ||
                    is_open(verifier, verifier->buffer_scopes[storage->id]),
                buffer->name, "reuses a buffer that is out of scope");
        require(verifier,
                !storage || fsh_dtype_bytes(buffer->dtype) >= fsh_dtype_bytes(storage->dtype),
                buffer->name, "has narrower elements than its storage");
    } else if (stmt->kind == FSH_STMT_STORE) {
        require(verifier, stmt->value->dtype == stmt->target.buffer->dtype,
                stmt->target.buffer->name, "gets a value of another dtype");
    } else if (stmt->kind == FSH_STMT_ASSIGN) {
        require(verifier,
                stmt->variable->is_mutable &&
                    is_open(verifier, verifier->variable_scopes[stmt->variable->id]),
                stmt->variable->name, "cannot be assigned");
    } else if (fsh_effects(stmt).declares) {
        verifier->variable_scopes[stmt->variable->id] = verifier->scope;
    }
}

static void check_block(Verifier *verifier, FshBlock block, FshVariableList declared)
{
    if (block.count == 0)
        return;
    int outer = verifier->scope;
    int scope = (int)verifier->is_open->len;
    bool open = true;
    g_array_append_val(verifier->is_open, open);
    verifier->scope = scope;
    FSH_EACH (variable, declared)
        verifier->variable_scopes[variable->id] = scope;
    FSH_EACH (stmt, block)
        check_stmt(verifier, stmt);
    g_array_index(verifier->is_open, bool, scope) = false;
    verifier->scope = outer;
}

bool fsh_verify_program(const FshProgram *program, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GArray) is_open = g_array_new(false, true, sizeof(bool));
    Verifier verifier = {.variable_scopes = FSH_NEW_ARRAY(arena, int, program->variables.count),
                         .buffer_scopes = FSH_NEW_ARRAY(arena, int, program->buffers.count),
                         .expr_scopes = FSH_NEW_ARRAY(arena, int, program->expr_count),
                         .is_open = g_array_set_size(is_open, 1)};
    FSH_EACH (function, program->functions) {
        verifier.function = function;
        check_block(&verifier, function->body, function->parameters);
    }
    verifier.function = NULL;
    FSH_EACH (kernel, program->kernels)
        check_block(&verifier, kernel->body, (FshVariableList){0});
    if (verifier.fault)
        return fsh_fail(error, FSH_ERROR_INTERNAL, "%s %s", verifier.culprit, verifier.fault);
    return true;
}
