/* The pass that gives an unswitched or unrolled nest a second copy without its bounds predicates,
 * and picks between the two with one test of the worst case. */
#include "lower/passes.h"

typedef struct {
    FshKernelBuilder *builder;
    GHashTable *loops;   /* the `for` of each variable inside the nest */
    GHashTable *covered; /* the predicates that `condition` implies */
    GHashTable *tried;
    GHashTable *extremes[2]; /* of the present test's operations: the least, then the greatest */
    FshExprList conditions;
    bool saves_work;
    const FshKernel *together; /* set if all the threads of its blocks must take one branch */
    const FshStmt *spared;     /* a loop whose last trip does not count, or NULL */
} Nest;

static const FshExpr *extreme(Nest *nest, const FshExpr *expr, bool is_greatest);

static const FshExpr *extreme_of_operation(Nest *nest, const FshExpr *expr, bool is_greatest)
{
    FshKernelBuilder *builder = nest->builder;
    const FshExpr *b = expr->operands[1];
    const FshExpr *far_a = extreme(nest, expr->operands[0], is_greatest);
    const FshExpr *far_b = extreme(nest, b, is_greatest == (expr->op != FSH_OP_SUB));
    if (!far_a || !far_b)
        return NULL;
    if (expr->op == FSH_OP_ADD || expr->op == FSH_OP_SUB)
        return fsh_index_binary(builder, expr->op, far_a, far_b);
    /* The second operand is an extent, which is not negative and does not vary. */
    if (far_b != b || extreme(nest, b, !is_greatest) != b)
        return NULL;
    if (expr->op == FSH_OP_MUL || expr->op == FSH_OP_DIV)
        return fsh_index_binary(builder, expr->op, far_a, b);
    if (far_a == extreme(nest, expr->operands[0], !is_greatest))
        return fsh_index_binary(builder, expr->op, far_a, b);
    /* A remainder is not monotonic: any trip may take it to either end. */
    if (expr->op == FSH_OP_FMOD && expr->least >= 0)
        return is_greatest ? fsh_sub(builder, b, fsh_index(builder, 1)) : fsh_index(builder, 0);
    return NULL;
}

/* The greatest or least value over the nest's trips, or NULL if there is no telling. */
static const FshExpr *extreme(Nest *nest, const FshExpr *expr, bool is_greatest)
{
    if (!expr->is_stable)
        return NULL;
    if (nest->together && expr->kind == FSH_EXPR_HARDWARE_INDEX &&
        fsh_is_thread_type(expr->hardware))
        return fsh_index(nest->builder, is_greatest ? nest->together->dims[expr->hardware] - 1 : 0);
    if (expr->rank == 0 && !(nest->together && expr->is_index_operation))
        return expr;
    if (expr->is_index_operation) {
        GHashTable *known = nest->extremes[is_greatest];
        if (!g_hash_table_contains(known, expr))
            g_hash_table_insert(known, (void *)expr,
                                (void *)extreme_of_operation(nest, expr, is_greatest));
        return g_hash_table_lookup(known, expr);
    }
    if (expr->kind != FSH_EXPR_VARIABLE)
        return NULL;
    const FshStmt *loop = g_hash_table_lookup(nest->loops, expr->variable);
    if (!loop)
        return expr;
    const FshExpr *last = fsh_sub(nest->builder, loop->value, loop->step);
    if (loop == nest->spared)
        last = fsh_sub(nest->builder, last, loop->step);
    return is_greatest ? last : loop->start;
}

static void cover_predicate(Nest *nest, const FshExpr *predicate)
{
    if (predicate->kind == FSH_EXPR_OPERATION && predicate->op == FSH_OP_AND) {
        cover_predicate(nest, predicate->operands[0]);
        cover_predicate(nest, predicate->operands[1]);
        return;
    }
    if (!predicate->is_index_operation || predicate->op == FSH_OP_EQ)
        return;
    /* A loop's copies share a variable and differ in their bounds. */
    g_hash_table_remove_all(nest->extremes[false]);
    g_hash_table_remove_all(nest->extremes[true]);
    const FshExpr *worst = extreme(nest, predicate->operands[0], predicate->op == FSH_OP_LT);
    if (!worst)
        return;
    const FshExpr *condition =
        fsh_index_binary(nest->builder, predicate->op, worst, predicate->operands[1]);
    if (fsh_is_constant(condition, false))
        return;
    g_hash_table_add(nest->covered, (void *)predicate);
    nest->saves_work = true;
    if (g_hash_table_add(nest->tried, (void *)condition) &&
        !(nest->spared && (condition == predicate || fsh_is_constant(condition, true))))
        FSH_PUSH(nest->builder->arena, nest->conditions, condition);
}

/* A peeled copy's test for a whole vector is as good as a predicate. */
static bool is_guard(const Nest *nest, const FshStmt *stmt)
{
    const FshTask *task = fsh_task_of(nest->builder->program, stmt);
    return fsh_is_predicate(nest->builder->program, stmt) ||
           (stmt->kind == FSH_STMT_IF && task && task->plan->tensor->is_peeled);
}

static void survey(FshStmt *stmt, void *data)
{
    Nest *nest = data;
    if (stmt->kind == FSH_STMT_FOR)
        g_hash_table_insert(nest->loops, stmt->variable, stmt);
    /* A tile that is filled with zeros needs its other branch. */
    if (is_guard(nest, stmt) &&
        !(fsh_is_predicate(nest->builder->program, stmt) && stmt->otherwise.count > 0))
        cover_predicate(nest, stmt->value);
}

static const FshExpr *uncovered_part(Nest *nest, const FshExpr *predicate)
{
    if (predicate->kind == FSH_EXPR_OPERATION && predicate->op == FSH_OP_AND)
        return fsh_both(nest->builder, uncovered_part(nest, predicate->operands[0]),
                        uncovered_part(nest, predicate->operands[1]));
    return g_hash_table_contains(nest->covered, predicate) ? NULL : predicate;
}

static void append_unguarded(Nest *nest, FshBlock *block, FshBlock stmts)
{
    FSH_EACH (stmt, stmts) {
        const FshExpr *value =
            is_guard(nest, stmt) ? uncovered_part(nest, stmt->value) : stmt->value;
        if (!value && stmt->kind == FSH_STMT_IF) {
            append_unguarded(nest, block, stmt->body);
            continue;
        }
        FshStmt *copy = fsh_append_copy_of(nest->builder, block, stmt);
        copy->value = value;
        append_unguarded(nest, &copy->body, stmt->body);
        append_unguarded(nest, &copy->otherwise, stmt->otherwise);
    }
}

/* Such a nest is unswitched for a whole block at once. */
static bool needs_other_threads(const FshStmt *stmt, const void *data G_GNUC_UNUSED)
{
    /* A reduction's function is called by all, even where one thread has no partner. */
    return fsh_effects(stmt).together || (stmt->function && !stmt->variable);
}

static bool needs_other_blocks(const FshStmt *stmt, const void *program)
{
    const FshTask *task = fsh_task_of(program, stmt);
    return fsh_effects(stmt).together == FSH_GRID_SCOPE || (task && task->kind == FSH_TASK_MEET);
}

/* Where the compiler can see that only a loop's last trip may overrun, a second copy saves nothing,
 * and the warp at the edge would run both. */
static bool only_last_trip_overruns(Nest nest, FshBlock stmts)
{
    nest.spared = stmts.items[0];
    fsh_visit_stmts(stmts, survey, &nest);
    g_hash_table_remove_all(nest.covered);
    g_hash_table_remove_all(nest.tried);
    return nest.conditions.count == 0;
}

static bool append_unswitched(FshLowering *lowering, FshBlock *block, FshBlock stmts,
                              FshParallelType type)
{
    g_autoptr(GHashTable) loops = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) least = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) greatest = g_hash_table_new(NULL, NULL);
    const FshKernel *kernel = lowering->kernel->kernel;
    Nest nest = {lowering->builder, loops, covered, tried, .extremes = {least, greatest}};
    if (FSH_ANY(stmt, stmts, fsh_stmt_contains(stmt, needs_other_threads, NULL)))
        nest.together = kernel;
    if (type == FSH_UNROLL && kernel->promises_block && stmts.count == 1 &&
        stmts.items[0]->kind == FSH_STMT_FOR && only_last_trip_overruns(nest, stmts))
        return false;
    fsh_visit_stmts(stmts, survey, &nest);
    if (!nest.saves_work)
        return false;
    const FshExpr *condition = NULL;
    FSH_EACH (part, nest.conditions)
        condition = fsh_both(nest.builder, condition, part);
    if (!condition) {
        append_unguarded(&nest, block, stmts);
        return true;
    }
    FshStmt *choice = fsh_append_if(nest.builder, block, condition);
    choice->comment = "all in bounds";
    append_unguarded(&nest, &choice->body, stmts);
    choice->otherwise = stmts;
    return true;
}

static bool asks_for_it(const FshLoop *loop)
{
    return loop->type == FSH_UNSWITCH || loop->type == FSH_UNROLL;
}

static bool can_unswitch(const FshLowering *lowering, const FshStmt *stmt, const FshLoop *loop)
{
    return !fsh_stmt_contains(stmt, needs_other_threads, NULL) ||
           (loop->type == FSH_UNSWITCH && lowering->kernel->kernel->fixed_threads &&
            !fsh_stmt_contains(stmt, needs_other_blocks, lowering->program));
}

/* Only the outermost such loop is unswitched: each one doubles the code. */
static FshBlock unswitch_block(FshLowering *lowering, FshBlock stmts, bool is_inside)
{
    FshBlock block = {0};
    FSH_EACH (stmt, stmts) {
        const FshLoop *loop = fsh_loop_of(lowering->program, stmt);
        bool is_wanted = !is_inside && loop && !fsh_task_of(lowering->program, stmt) &&
                         asks_for_it(loop) && can_unswitch(lowering, stmt, loop);
        stmt->body = unswitch_block(lowering, stmt->body, is_inside || is_wanted);
        FshBlock nest = stmt->body;
        if (!loop || fsh_loop_iterates(loop))
            nest = FSH_COPY_LIST(lowering->arena, ((FshBlock){&stmt, 1, 1}));
        if (!is_wanted || !append_unswitched(lowering, &block, nest, loop->type))
            FSH_PUSH_ALL(lowering->builder->arena, block, nest);
    }
    return block;
}

void fsh_unswitch_loops(FshLowering *lowering)
{
    FshKernel *kernel = lowering->kernel->kernel;
    bool is_asked = FSH_ANY(loop, lowering->kernel->loops, asks_for_it(loop));
    if (is_asked)
        kernel->body = unswitch_block(lowering, kernel->body, false);
}
