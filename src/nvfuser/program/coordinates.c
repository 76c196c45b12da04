/* nvFuser's text has addresses and no coordinates. But fsh's plan for the same schedule knows each
 * tensor's coordinates as formulas in its loops, and those loops are the `for`s around the
 * statement, in the same order. So the two nests are laid side by side:
 *
 *     T5[i8] = T2[i7 + i8] * T4[0];    inside  for (i6 < 4)  for (i8 < 4)
 *     T5: [BIDx, TIDx, iS19{4}, iS21{4}]    so  T5[4 * blockIdx.x + i6, 4 * threadIdx.x + i8]
 *
 * The result is the element that the schedule means, whatever the address is, which is what lets a
 * wrong address be told from a wrong value. Where the nests differ, as in a loop that only
 * initialises, nothing is guessed: a global tensor gets its coordinates from the address, and the
 * others get none.
 *
 * nvFuser leaves out a guard wherever garbage is harmless: past the edge of a tensor in registers,
 * and in the threads that lack a reduction's total. So each access also gets the condition under
 * which it is of an element at all. */
#include "nvfuser/program/coordinates.h"

#include "base/limits.h"
#include "kernel/walk.h"

typedef struct {
    FshStmt *stmt;
    int64_t trips; /* or -1 if that is not the same everywhere */
} OpenLoop;

typedef struct {
    FshKernelBuilder *builder;
    FshArena *arena; /* scratch */
    const FshKernel *kernel;
    GHashTable *plans;      /* by tensor */
    GHashTable *held_types; /* by plan: see held_types() */
    GHashTable *constants;  /* variable to its value, where that is the same in every thread */
    bool is_unknown;        /* a leaf of the expression being evaluated has none */
    FSH_LIST(OpenLoop) loops;
    int call_depth; /* of runtime functions, whose loops are no tensor's */

    /* Of the present statement. */
    FshStmt *stmt;
    const FshTensorPlan *plan; /* NULL if its loops are not the schedule's */
    GHashTable *indices;       /* planned loop to its index in the kernel */
    const FshLoop *lanes;      /* the innermost, if one statement does all its trips */
    GHashTable *formulas;      /* of the present access: symbolic index to expression */
} Locator;

static FshValue read_constant(const FshExpr *leaf, void *data)
{
    Locator *locator = data;
    if (leaf->kind == FSH_EXPR_HARDWARE_SIZE)
        return (FshValue){leaf->dtype, .integer = locator->kernel->dims[leaf->hardware]};
    const FshValue *value = g_hash_table_lookup(locator->constants, leaf->variable);
    locator->is_unknown |= !value;
    return value ? *value : (FshValue){leaf->dtype, .integer = 0};
}

static bool evaluate(Locator *locator, const FshExpr *expr, FshValue *value)
{
    locator->is_unknown = false;
    *value = expr ? fsh_expr_evaluate(expr, read_constant, locator) : (FshValue){0};
    return !locator->is_unknown;
}

static int64_t count_trips(Locator *locator, const FshStmt *loop)
{
    FshValue start;
    FshValue stop;
    FshValue step;
    bool is_plain = evaluate(locator, loop->start, &start) && start.integer == 0 &&
                    evaluate(locator, loop->step, &step) && (!loop->step || step.integer == 1);
    return is_plain && evaluate(locator, loop->value, &stop) ? stop.integer : -1;
}

static const FshExpr *number(const Locator *locator, int64_t value)
{
    return fsh_number(locator->builder, value, FSH_I64);
}

static const FshExpr *widened(const Locator *locator, const FshExpr *expr)
{
    return expr ? fsh_cast(locator->builder, expr, FSH_I64) : number(locator, 0);
}

static const FshExpr *apply(const Locator *locator, FshOperator op, const FshExpr *a, int64_t b)
{
    return fsh_binary(locator->builder, op, a, number(locator, b));
}

static const FshExpr *hardware_index(const Locator *locator, FshParallelType type)
{
    return widened(locator, fsh_hardware(locator->builder, FSH_EXPR_HARDWARE_INDEX, type,
                                         locator->kernel->dims[type] - 1));
}

static const FshExpr *formula(Locator *locator, const FshSymIndex *index);

static const FshExpr *make_formula(Locator *locator, const FshSymIndex *index)
{
    FshKernelBuilder *builder = locator->builder;
    int64_t size = index->size ? fsh_size(index->size) : 0;
    switch (index->kind) {
    case FSH_SYM_INDEX_ZERO:
    case FSH_SYM_INDEX_OPAQUE: /* a read that looks up is not located by its loops */
        return number(locator, 0);
    case FSH_SYM_INDEX_LOOP:
        return widened(locator, g_hash_table_lookup(locator->indices, index->loop));
    case FSH_SYM_INDEX_HARDWARE:
        return hardware_index(locator, index->hardware);
    case FSH_SYM_INDEX_COMPOSE:
        return fsh_binary(builder, FSH_OP_ADD,
                          apply(locator, FSH_OP_MUL, formula(locator, index->a), size),
                          formula(locator, index->b));
    case FSH_SYM_INDEX_QUOTIENT:
        return apply(locator, FSH_OP_DIV, formula(locator, index->a), MAX(size, 1));
    case FSH_SYM_INDEX_REMAINDER:
        return apply(locator, FSH_OP_FMOD, formula(locator, index->a), MAX(size, 1));
    case FSH_SYM_INDEX_SHIFT:
        return apply(locator, FSH_OP_SUB, formula(locator, index->a), size);
    case FSH_SYM_INDEX_SWIZZLE:
        return fsh_binary(builder, FSH_OP_BIT_XOR, formula(locator, index->a),
                          formula(locator, index->b));
    }
    g_assert_not_reached();
}

static const FshExpr *formula(Locator *locator, const FshSymIndex *index)
{
    const FshExpr *expr = g_hash_table_lookup(locator->formulas, index);
    if (!expr) {
        expr = make_formula(locator, index);
        g_hash_table_insert(locator->formulas, (void *)index, (void *)expr);
    }
    return expr;
}

static const FshExpr *bound_formula(Locator *locator, FshPredicate bound)
{
    const FshExpr *index = formula(locator, bound.index);
    if (bound.kind == FSH_PREDICATE_PAD_START)
        return apply(locator, FSH_OP_GE, index, 0);
    return bound.kind == FSH_PREDICATE_DUPLICATE
               ? apply(locator, FSH_OP_EQ, index, 0)
               : apply(locator, FSH_OP_LT, index, fsh_size(bound.bound));
}

/* The types along which only the first thread, or the last block, has the tensor's value. */
static FshTypeSet held_types(const Locator *locator, const FshTensorPlan *plan)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(locator->held_types, plan));
}

static void find_held_types(Locator *locator, const FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    FshTypeSet types = plan->reduced_types;
    FSH_EACH (read, plan->reads)
        types |= held_types(locator, read->producer);
    for (int i = 0; tensor->definition->kind == FSH_BROADCAST && i < tensor->loop.count; i++)
        types &= ~FSH_TYPE_BIT(plan->loops[i]->type);
    if (tensor->memory == FSH_LOCAL)
        g_hash_table_insert(locator->held_types, (void *)plan,
                            GUINT_TO_POINTER(types & ~plan->bound_types));
}

static const FshExpr *condition_for(Locator *locator, const FshTensorPlan *accessed)
{
    FshKernelBuilder *builder = locator->builder;
    const FshExpr *condition = NULL;
    FSH_EACH (bound, locator->plan->traversal.bounds)
        condition = fsh_both(builder, condition, bound_formula(locator, bound));
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++)
        if (held_types(locator, accessed) & FSH_TYPE_BIT(type))
            condition =
                fsh_both(builder, condition,
                         apply(locator, FSH_OP_EQ, hardware_index(locator, type),
                               fsh_is_block_type(type) ? locator->kernel->dims[type] - 1 : 0));
    return condition;
}

/* Coordinates past the shape are harmless, and say best what an overrun is. */
static const FshExpr *or_outside(const Locator *locator, const FshAccess *access,
                                 const FshExpr *condition)
{
    for (int i = 0; i < access->buffer->rank; i++)
        condition = fsh_binary(
            locator->builder, FSH_OP_OR, condition,
            apply(locator, FSH_OP_GE, access->coordinates.items[i], access->buffer->shape[i]));
    return condition;
}

static const FshExpr *vector_element(const Locator *locator)
{
    const FshStmt *stmt = locator->stmt;
    return widened(locator, stmt->kind == FSH_STMT_COPY && stmt->count > 1
                                ? fsh_read(locator->builder, stmt->variable)
                                : NULL);
}

/* A vector, or a group of reductions, lies side by side in registers. NULL if it is in none. */
static const FshExpr *lane_of(const Locator *locator, const FshAccess *access)
{
    const FshStmt *stmt = locator->stmt;
    int64_t width = fsh_size(locator->lanes->extent);
    if (stmt->kind == FSH_STMT_COPY && stmt->count == width)
        return vector_element(locator);
    if (stmt->kind == FSH_STMT_COPY)
        access = stmt->target.buffer->memory == FSH_LOCAL ? &stmt->target : &stmt->source;
    if (access->buffer->memory != FSH_LOCAL)
        return NULL;
    return fsh_binary(locator->builder, FSH_OP_ADD, vector_element(locator),
                      apply(locator, FSH_OP_FMOD, widened(locator, access->index), width));
}

static bool locate_by_loops(Locator *locator, FshAccess *access, const FshTensor *tensor)
{
    const FshTensorPlan *accessed = locator->plan;
    FshSymIndexList coordinates = accessed->traversal.coordinates;
    if (!fsh_are_siblings(tensor, accessed->tensor)) {
        const FshRead *read =
            FSH_FIND(each, accessed->reads, each->producer && each->producer->tensor == tensor);
        if (!read || read->lookup)
            return false;
        accessed = read->producer;
        coordinates = read->coordinates;
    }
    const FshExpr *lane = locator->lanes ? lane_of(locator, access) : NULL;
    if (locator->lanes && !lane)
        return false;
    g_hash_table_insert(locator->indices, (void *)locator->lanes, (void *)lane);
    g_hash_table_remove_all(locator->formulas);
    FshArena *arena = locator->builder->arena;
    access->coordinates = FSH_COLLECT(FshExprList, arena, at, coordinates, formula(locator, at));
    const FshExpr *condition = condition_for(locator, accessed);
    if (condition)
        FSH_PUSH(arena, access->coordinates,
                 access->buffer->is_whole ? or_outside(locator, access, condition) : condition);
    return true;
}

static bool locate_by_address(const Locator *locator, FshAccess *access)
{
    const FshBuffer *buffer = access->buffer;
    if (!buffer->strides ||
        fsh_layout_may_overlap(fsh_buffer_layout(locator->builder->program, buffer)))
        return false;
    const FshExpr *rest = fsh_binary(locator->builder, FSH_OP_ADD, widened(locator, access->index),
                                     vector_element(locator));
    FshExprList coordinates =
        FSH_TABULATE(FshExprList, locator->builder->arena, i, buffer->rank, number(locator, 0));
    for (int64_t above = INT64_MAX;;) {
        int axis = -1;
        for (int i = 0; i < buffer->rank; i++)
            if (buffer->shape[i] > 1 && buffer->strides[i] > 0 && buffer->strides[i] < above &&
                (axis < 0 || buffer->strides[i] > buffer->strides[axis]))
                axis = i;
        if (axis < 0)
            break;
        above = buffer->strides[axis];
        coordinates.items[axis] = apply(locator, FSH_OP_DIV, rest, above);
        rest = apply(locator, FSH_OP_FMOD, rest, above);
    }
    access->coordinates = coordinates;
    return true;
}

/* Whether the statement only clears a place for the real one. */
static bool initialises(const FshStmt *stmt, const FshTensor *tensor)
{
    return stmt->kind == FSH_STMT_STORE && stmt->value->kind == FSH_EXPR_CONSTANT &&
           tensor->definition && FSH_ANY(operand, tensor->definition->operands, operand.tensor);
}

static void locate(Locator *locator, FshAccess *access)
{
    FshKernelBuilder *builder = locator->builder;
    const FshTensor *tensor =
        access->buffer ? fsh_buffer_tensor(builder->program, access->buffer) : NULL;
    if (!tensor)
        return;
    access->coordinates = (FshExprList){0};
    bool is_clearing = initialises(locator->stmt, tensor);
    bool is_located =
        (locator->plan && !is_clearing && locate_by_loops(locator, access, tensor)) ||
        ((!is_clearing || fsh_tensor_has_reduction(tensor)) && locate_by_address(locator, access));
    /* A tensor without axes would otherwise count as located. */
    if (!is_located && access->buffer->rank == 0)
        FSH_PUSH(builder->arena, access->coordinates, fsh_number(builder, 0, FSH_BOOL));
}

static void locate_loads(Locator *locator, const FshExpr *expr)
{
    if (!expr || expr->is_stable)
        return;
    if (expr->kind == FSH_EXPR_LOAD)
        locate(locator, (FshAccess *)&expr->access);
    const FshExpr *parts[3];
    for (int i = fsh_expr_parts(expr, parts) - 1; i >= 0; i--)
        locate_loads(locator, parts[i]);
}

static void note_misfit(const Locator *locator, const FshTensor *tensor, OpenLoop open,
                        const FshLoop *planned)
{
    if (open.trips >= 0 && !initialises(locator->stmt, tensor))
        FSH_PUSH(locator->builder->arena, locator->builder->program->provenance->loop_misfits,
                 (FshLoopMisfit){open.stmt, tensor, planned->promoted, open.trips,
                                 fsh_size(planned->extent)});
}

/* Loops of one trip may be written or not, so both nests are taken without them. */
static bool match_loops(Locator *locator, const FshTensorPlan *plan)
{
    const FshLoop *planned[FSH_MAX_RANK] = {0}; /* innermost first */
    int count = 0;
    for (const FshLoop *loop = plan->nest->parent; loop->nest.parent; loop = loop->nest.parent) {
        if (count == FSH_MAX_RANK)
            return false;
        if (fsh_loop_iterates(loop) && fsh_size(loop->extent) != 1)
            planned[count++] = loop;
    }
    const FshStmt *stmt = locator->stmt;
    bool has_lanes = count > 0 && count == locator->loops.count + 1 &&
                     (locator->call_depth > 0 || planned[0]->type == FSH_VECTORIZE);
    locator->lanes = has_lanes ? planned[0] : NULL;
    if (count != locator->loops.count + has_lanes)
        return false;
    g_hash_table_remove_all(locator->indices);
    FSH_EACH (open, locator->loops) {
        const FshLoop *loop = planned[--count];
        g_assert(loop);
        if (open.trips != fsh_size(loop->extent)) {
            note_misfit(locator, plan->tensor, open, loop);
            return false;
        }
        g_hash_table_insert(locator->indices, (void *)loop,
                            (void *)fsh_read(locator->builder, open.stmt->variable));
        if (!initialises(stmt, plan->tensor))
            *fsh_loop_axis(locator->builder->program, open.stmt->variable) = loop->promoted;
    }
    return true;
}

static void locate_stmt(Locator *locator, FshStmt *stmt)
{
    FshKernelBuilder *builder = locator->builder;
    const FshTensorPlan *plan =
        g_hash_table_lookup(locator->plans, fsh_stmt_tensor(builder->program, stmt));
    locator->stmt = stmt;
    /* A circular buffer is filled for a later trip than the loop's. */
    bool has_loops = plan && stmt->kind != FSH_STMT_DECLARE && !plan->tensor->stages;
    locator->plan = has_loops && match_loops(locator, plan) ? plan : NULL;
    if (locator->plan) {
        FshTask *task = FSH_NEW(builder->arena, FshTask);
        task->plan = (FshTensorPlan *)plan;
        fsh_stmt_provenance(builder->program, stmt)->task = task;
    }
    if (stmt->kind == FSH_STMT_COPY && !stmt->variable)
        stmt->variable = fsh_variable_new(builder, "element", FSH_I32);
    if (stmt->kind != FSH_STMT_DECLARE)
        locate(locator, &stmt->target);
    locate(locator, &stmt->source);
    locate_loads(locator, stmt->value);
    locate_loads(locator, stmt->target.index);
    locate_loads(locator, stmt->source.index);
}

static void locate_block(Locator *locator, FshBlock block)
{
    FSH_EACH (stmt, block) {
        FshValue value;
        if (stmt->kind == FSH_STMT_LET && !stmt->variable->is_mutable &&
            evaluate(locator, stmt->value, &value))
            g_hash_table_insert(locator->constants, stmt->variable,
                                fsh_arena_copy(locator->arena, &value, sizeof value));
        locate_stmt(locator, stmt);
        int64_t trips =
            stmt->kind == FSH_STMT_FOR && !locator->call_depth ? count_trips(locator, stmt) : 1;
        if (trips != 1)
            FSH_PUSH(locator->arena, locator->loops, (OpenLoop){stmt, trips});
        locate_block(locator, stmt->body);
        locate_block(locator, stmt->otherwise);
        locator->loops.count -= trips != 1;
        if (stmt->kind == FSH_STMT_CALL) {
            locator->call_depth++;
            locate_block(locator, stmt->function->body);
            locator->call_depth--;
        }
    }
}

void fsh_locate_nv_accesses(FshKernelBuilder *builder, const FshKernel *kernel,
                            const FshKernelPlan *plan)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Locator locator = {.builder = builder,
                       .arena = arena,
                       .kernel = kernel,
                       .plans = fsh_arena_table(arena, NULL, NULL),
                       .held_types = fsh_arena_table(arena, NULL, NULL),
                       .constants = fsh_arena_table(arena, NULL, NULL),
                       .indices = fsh_arena_table(arena, NULL, NULL),
                       .formulas = fsh_arena_table(arena, NULL, NULL)};
    /* After a diagnosis, the plan may not have got as far as the reads. */
    if (plan && FSH_ANY(each, plan->plans, each->reads.count > 0)) {
        FSH_EACH (each, plan->plans) {
            g_hash_table_insert(locator.plans, (void *)each->tensor, each);
            find_held_types(&locator, each);
        }
    }
    locate_block(&locator, kernel->body);
}
