/* The pass that names each index that is repeated, or that an inner loop would compute again, and
 * computes it in the outermost loop that it can. */
#include "lower/passes.h"

/* The body of a function or of a loop. A guard's body is part of the one around it. */
typedef struct {
    FshBlock *block; /* as rewritten so far */
    bool is_open;
    bool is_unrolled;
} Scope;

typedef struct {
    int uses;        /* by distinct expressions and statements */
    int counted_in;  /* the body that those are in */
    int depth_known; /* the visit in which `depth` was worked out */
    int depth;
    const FshExpr *name;
    const Scope *scope;  /* in which `name` is declared */
    const FshStmt *user; /* the one statement that `name` serves, if it cannot be moved */
} Index;

typedef struct {
    FshKernelBuilder *builder;
    Index *indices; /* by expression id */
    int *depths;    /* by variable id: of the scope that declares it */
    FSH_LIST(Scope *) scopes;
    const FshStmt *stmt; /* the one being rewritten */
    FshBlock *before;    /* the statements of its block that come before it */
    int body;
    int visit;
    int names;
} Hoister;

/* Deeper than any scope, for what a statement computes. */
enum { NOT_MOVABLE = INT_MAX };

static const FshExpr *count_uses(const FshExpr *expr, void *data)
{
    Hoister *hoister = data;
    const FshExpr *parts[3];
    Index *index = &hoister->indices[expr->id];
    if (index->counted_in != hoister->body)
        *index = (Index){.counted_in = hoister->body};
    if (index->uses++ == 0)
        for (int i = fsh_expr_parts(expr, parts) - 1; i >= 0; i--)
            count_uses(parts[i], data);
    return expr;
}

static void count_stmt(FshStmt *stmt, void *data)
{
    fsh_map_exprs(((Hoister *)data)->builder, stmt, count_uses, data);
}

static int depth_of(Hoister *hoister, const FshExpr *expr)
{
    if (!expr->is_stable)
        return NOT_MOVABLE;
    if (expr->kind == FSH_EXPR_VARIABLE)
        return hoister->depths[expr->variable->id];
    Index *index = &hoister->indices[expr->id];
    if (index->depth_known != hoister->visit) {
        index->depth_known = hoister->visit;
        index->depth = 0;
        for (int i = 0; i < 3 && expr->operands[i]; i++) {
            int depth = depth_of(hoister, expr->operands[i]);
            index->depth = MAX(index->depth, depth);
        }
    }
    return index->depth;
}

static bool is_leaf(const FshExpr *expr)
{
    return expr->kind != FSH_EXPR_OPERATION && expr->kind != FSH_EXPR_LOAD;
}

/* One cheap step on plain operands reads better in place than under a name. */
static bool deserves_name(const FshExpr *expr)
{
    bool is_cheap =
        expr->op != FSH_OP_DIV && expr->op != FSH_OP_FMOD && expr->op != FSH_OP_CEIL_DIV;
    return expr->dtype != FSH_BOOL &&
           !(is_cheap && is_leaf(expr->operands[0]) && is_leaf(expr->operands[1]));
}

/* A multiple of an unrolled loop's index, which the compiler turns into a constant. */
static bool folds(const Hoister *hoister, const FshExpr *expr)
{
    if (expr->kind == FSH_EXPR_VARIABLE)
        return hoister->scopes.items[hoister->depths[expr->variable->id]]->is_unrolled;
    return expr->kind == FSH_EXPR_CONSTANT ||
           (expr->op == FSH_OP_MUL && expr->operands[1]->kind == FSH_EXPR_CONSTANT &&
            folds(hoister, expr->operands[0]));
}

/* Adding such a constant costs nothing: it becomes an instruction's offset. */
static bool is_free(const Hoister *hoister, const FshExpr *expr)
{
    return folds(hoister, expr) ||
           (expr->op == FSH_OP_ADD && expr->operands[1]->kind != FSH_EXPR_CONSTANT &&
            folds(hoister, expr->operands[1]));
}

/* Before the declarations that end the block, so that each stays next to its first store. */
static const FshExpr *declare_index(Hoister *hoister, FshBlock *block, const FshExpr *value)
{
    FshKernelBuilder *builder = hoister->builder;
    const FshExpr *name =
        fsh_let(builder, block, fsh_arena_printf(builder->arena, "k%d", hoister->names++), value);
    FshStmt *let = FSH_LAST(*block);
    for (int at = block->count - 1; at > 0 && block->items[at - 1]->kind == FSH_STMT_DECLARE;
         at--) {
        block->items[at] = block->items[at - 1];
        block->items[at - 1] = let;
    }
    return name;
}

static const FshExpr *hoist(Hoister *hoister, const FshExpr *expr, int user_depth);

static const FshExpr *hoist_parts(Hoister *hoister, const FshExpr *expr, int depth)
{
    const FshExpr *parts[3] = {0};
    int count = fsh_expr_parts(expr, parts);
    for (int i = 0; i < count; i++)
        parts[i] = hoist(hoister, parts[i], depth);
    if (expr->kind == FSH_EXPR_LOAD)
        return fsh_load(hoister->builder,
                        (FshAccess){expr->access.buffer, parts[0], expr->access.coordinates});
    if (expr->is_index_operation)
        return fsh_index_operation(hoister->builder, expr->op, parts[0], parts[1], expr->least,
                                   expr->most);
    return fsh_operation(hoister->builder, expr->op, parts, expr->dtype);
}

/* A looked-up index reads memory, so it is named right before its statement, under its guard. */
static const FshExpr *name_in_place(Hoister *hoister, const FshExpr *expr, int user_depth)
{
    Index *index = &hoister->indices[expr->id];
    if (index->user != hoister->stmt) {
        const FshExpr *value = hoist_parts(hoister, expr, user_depth);
        index->user = hoister->stmt;
        /* A fault in the read, and `origin`, then know whose it is. */
        const FshTensor *tensor = fsh_stmt_tensor(hoister->builder->program, hoister->stmt);
        hoister->builder->provenance =
            (FshStmtProvenance){.tensor = tensor, tensor ? tensor->origin : NULL};
        index->name = declare_index(hoister, hoister->before, value);
        hoister->builder->provenance = (FshStmtProvenance){0};
    }
    return index->name;
}

static const FshExpr *hoist(Hoister *hoister, const FshExpr *expr, int user_depth)
{
    if (is_leaf(expr))
        return expr;
    int depth = expr->is_index_operation ? depth_of(hoister, expr) : NOT_MOVABLE;
    Index *index = &hoister->indices[expr->id];
    if (!expr->is_stable && expr->is_index_operation && index->uses > 1 && fsh_is_long_expr(expr))
        return name_in_place(hoister, expr, user_depth);
    if (depth != NOT_MOVABLE && index->name && index->scope->is_open)
        return index->name;
    if (depth == NOT_MOVABLE || (depth == user_depth && index->uses == 1) || !deserves_name(expr) ||
        is_free(hoister, expr))
        return hoist_parts(hoister, expr, user_depth);

    const FshExpr *value = hoist_parts(hoister, expr, depth);
    index->scope = hoister->scopes.items[depth];
    index->name = declare_index(hoister, index->scope->block, value);
    return index->name;
}

static const FshExpr *hoist_from_stmt(const FshExpr *expr, void *data)
{
    Hoister *hoister = data;
    return hoist(hoister, expr, hoister->scopes.count - 1);
}

static void hoist_block(Hoister *hoister, FshBlock *block);
static void hoist_scope(Hoister *hoister, FshBlock *body, bool is_unrolled);

static void hoist_stmt(Hoister *hoister, FshStmt *stmt)
{
    fsh_map_exprs(hoister->builder, stmt, hoist_from_stmt, hoister);
    if (stmt->kind == FSH_STMT_FOR) {
        /* A loop's variable serves every copy of the loop, at whatever depth. */
        hoister->depths[stmt->variable->id] = hoister->scopes.count;
        hoister->visit++;
        hoist_scope(hoister, &stmt->body, stmt->unrolling == FSH_UNROLLED);
        return;
    }
    if (stmt->variable)
        hoister->depths[stmt->variable->id] = NOT_MOVABLE;
    hoist_block(hoister, &stmt->body);
    hoist_block(hoister, &stmt->otherwise);
}

static void hoist_block(Hoister *hoister, FshBlock *block)
{
    FshBlock stmts = *block;
    *block = (FshBlock){0};
    FSH_EACH (stmt, stmts) {
        hoister->stmt = stmt;
        hoister->before = block;
        hoist_stmt(hoister, stmt);
        FSH_PUSH(hoister->builder->arena, *block, stmt);
    }
}

static void hoist_scope(Hoister *hoister, FshBlock *body, bool is_unrolled)
{
    FshArena *arena = hoister->builder->arena;
    Scope *scope = fsh_arena_copy(arena, &(Scope){body, true, is_unrolled}, sizeof(Scope));
    FSH_PUSH(arena, hoister->scopes, scope);
    hoist_block(hoister, body);
    scope->is_open = false;
    hoister->scopes.count--;
}

static void hoist_body(Hoister *hoister, FshBlock *body)
{
    hoister->body++;
    fsh_visit_stmts(*body, count_stmt, hoister);
    hoist_scope(hoister, body, false);
}

bool fsh_hoist_indices(FshLowering *lowering, GError **error G_GNUC_UNUSED)
{
    FshProgram *program = lowering->program;
    g_autofree Index *indices = g_new0(Index, program->expr_count);
    g_autofree int *depths = g_new0(int, program->variables.count);
    Hoister hoister = {
        .builder = lowering->builder, .indices = indices, .depths = depths, .visit = 1};
    FSH_EACH (function, program->functions)
        hoist_body(&hoister, &function->body);
    FSH_EACH (kernel, program->kernels)
        hoist_body(&hoister, &kernel->body);
    program->has_named_indices = true;
    return true;
}
