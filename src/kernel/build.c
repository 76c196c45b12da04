#include "kernel/build.h"

#include "kernel/effects.h"
#include "kernel/names.h"

static guint hash_expr(gconstpointer key)
{
    const FshExpr *expr = key;
    guint hash = (guint)expr->kind * 31 + (guint)expr->op + (guint)expr->hardware * 131;
    hash = hash * 33 + g_int64_hash(&expr->value.integer) + g_direct_hash(expr->variable);
    for (int i = 0; i < 3 && expr->operands[i]; i++)
        hash = hash * 1000003 + (guint)expr->operands[i]->id;
    return hash;
}

static gboolean equal_exprs(gconstpointer first, gconstpointer second)
{
    const FshExpr *a = first;
    const FshExpr *b = second;
    return a->kind == b->kind && a->dtype == b->dtype && a->op == b->op &&
           a->value.integer == b->value.integer && a->variable == b->variable &&
           a->hardware == b->hardware && a->most == b->most && a->operands[0] == b->operands[0] &&
           a->operands[1] == b->operands[1] && a->operands[2] == b->operands[2] &&
           a->is_index_operation == b->is_index_operation;
}

FshKernelBuilder *fsh_kernel_builder_new(FshArena *arena)
{
    FshKernelBuilder *builder = FSH_NEW(arena, FshKernelBuilder);
    builder->arena = arena;
    builder->stmt_arena = fsh_arena_adopt(arena, fsh_arena_new(), (GDestroyNotify)fsh_arena_free);
    builder->expr_arena = fsh_arena_adopt(arena, fsh_arena_new(), (GDestroyNotify)fsh_arena_free);
    builder->program = FSH_NEW(arena, FshProgram);
    builder->program->index_dtype = FSH_I32;
    builder->program->provenance = FSH_NEW(arena, FshProvenance);
    builder->functions = fsh_arena_table(arena, g_str_hash, g_str_equal);
    builder->exprs = fsh_arena_table(arena, hash_expr, equal_exprs);
    builder->names = fsh_arena_table(arena, g_str_hash, g_str_equal);
    return builder;
}

const char *fsh_unique_name(FshKernelBuilder *builder, const char *wanted)
{
    /* C++ keeps names with a leading underscore for itself. */
    char *stem = g_ascii_isalpha(wanted[0]) ? fsh_arena_strdup(builder->arena, wanted)
                                            : fsh_arena_printf(builder->arena, "v%s", wanted);
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    if (fsh_is_reserved_name(stem))
        stem = fsh_arena_printf(builder->arena, "v_%s", stem);
    if (builder->function)
        return stem;

    /* Each name remembers its last suffix, so the n-th "sum" does not try the n - 1 before it. */
    int *suffix = g_hash_table_lookup(builder->names, stem);
    char *name = stem;
    while (suffix && g_hash_table_contains(builder->names, name))
        name = fsh_arena_printf(builder->arena, "%s_%d", stem, ++*suffix);
    g_hash_table_insert(builder->names, name, FSH_NEW(builder->arena, int));
    return name;
}

FshVariable *fsh_variable_new(FshKernelBuilder *builder, const char *name, FshDType dtype)
{
    FshVariable *variable = FSH_NEW(builder->arena, FshVariable);
    variable->id = builder->program->variables.count;
    variable->name = fsh_unique_name(builder, name);
    variable->dtype = dtype;
    FSH_PUSH(builder->arena, builder->program->variables, variable);
    FSH_PUSH(builder->arena, builder->program->provenance->loop_axes, NULL);
    return variable;
}

FshVariable *fsh_argument_new(FshKernelBuilder *builder, const char *name, FshValue value,
                              const char *meaning)
{
    FshVariable *variable = fsh_variable_new(builder, name, value.dtype);
    variable->is_argument = true;
    variable->argument_value = value;
    variable->meaning = meaning;
    return variable;
}

FshBuffer *fsh_buffer_new(FshKernelBuilder *builder, const char *name, FshDType dtype,
                          FshMemory memory, FshBufferRole role, int64_t size)
{
    FshBuffer *buffer = FSH_NEW(builder->arena, FshBuffer);
    *buffer = (FshBuffer){.id = builder->program->buffers.count,
                          .name = fsh_unique_name(builder, name),
                          .dtype = dtype,
                          .memory = memory,
                          .role = role,
                          .rank = -1,
                          .size = size,
                          .alignment = fsh_dtype_bytes(dtype)};
    FSH_PUSH(builder->arena, builder->program->buffers, buffer);
    FSH_PUSH(builder->arena, builder->program->provenance->buffers, (FshBufferProvenance){0});
    return buffer;
}

bool fsh_begin_function(FshKernelBuilder *builder, const char *name, const char *comment,
                        FshFunction **function)
{
    *function = g_hash_table_lookup(builder->functions, name);
    if (*function)
        return false;
    *function = FSH_NEW(builder->arena, FshFunction);
    **function = (FshFunction){.name = fsh_unique_name(builder, name), .comment = comment};
    g_hash_table_insert(builder->functions, (void *)name, *function);
    FSH_PUSH(builder->arena, builder->program->functions, *function);
    builder->function = *function;
    builder->callers_provenance = builder->provenance;
    builder->provenance = (FshStmtProvenance){0};
    return true;
}

const FshExpr *fsh_add_parameter(FshKernelBuilder *builder, const char *name, FshDType dtype,
                                 bool is_mutable)
{
    FshVariable *variable = fsh_variable_new(builder, name, dtype);
    variable->is_mutable = is_mutable;
    FSH_PUSH(builder->arena, builder->function->parameters, variable);
    return fsh_read(builder, variable);
}

FshBuffer *fsh_add_pointer(FshKernelBuilder *builder, const char *name, FshDType dtype,
                           FshMemory memory)
{
    FshBuffer *buffer = fsh_buffer_new(builder, name, dtype, memory, FSH_BUFFER_PARAMETER, 0);
    FSH_PUSH(builder->arena, builder->function->buffers, buffer);
    return buffer;
}

static FshThreadScope widest_scope(FshBlock block, FshThreadScope scope)
{
    FSH_EACH (stmt, block) {
        scope = MAX(scope, fsh_effects(stmt).together);
        scope = widest_scope(stmt->otherwise, widest_scope(stmt->body, scope));
    }
    return scope;
}

void fsh_end_function(FshKernelBuilder *builder)
{
    FshFunction *function = g_steal_pointer(&builder->function);
    function->together = widest_scope(function->body, function->orders);
    builder->provenance = builder->callers_provenance;
}

static FshExpr blank_expr(FshExprKind kind, FshDType dtype)
{
    return (FshExpr){
        .kind = kind, .dtype = dtype, .is_stable = true, .least = -INT64_MAX, .most = INT64_MAX};
}

static const FshExpr *add_expr(FshKernelBuilder *builder, FshExpr built)
{
    built.id = builder->program->expr_count++;
    return fsh_arena_copy(builder->expr_arena, &built, sizeof built);
}

static const FshExpr *intern(FshKernelBuilder *builder, FshExpr built)
{
    const FshExpr *expr = g_hash_table_lookup(builder->exprs, &built);
    if (!expr) {
        expr = add_expr(builder, built);
        g_hash_table_add(builder->exprs, (void *)expr);
    }
    return expr;
}

const FshExpr *fsh_constant(FshKernelBuilder *builder, FshValue value)
{
    FshExpr built = blank_expr(FSH_EXPR_CONSTANT, value.dtype);
    built.value = value;
    if (!fsh_dtype_is_real(value.dtype))
        built.least = built.most = value.integer;
    return intern(builder, built);
}

const FshExpr *fsh_number(FshKernelBuilder *builder, int64_t value, FshDType dtype)
{
    return fsh_constant(builder,
                        fsh_value_cast((FshValue){.dtype = FSH_I64, .integer = value}, dtype));
}

static FshExpr variable_expr(const FshVariable *variable)
{
    FshExpr built = blank_expr(FSH_EXPR_VARIABLE, variable->dtype);
    built.variable = variable;
    built.is_stable = !variable->is_mutable;
    built.rank = variable->is_argument ? 0 : variable->id + 1;
    return built;
}

const FshExpr *fsh_read(FshKernelBuilder *builder, const FshVariable *variable)
{
    return intern(builder, variable_expr(variable));
}

const FshExpr *fsh_read_index(FshKernelBuilder *builder, const FshVariable *variable, int64_t most)
{
    FshExpr built = variable_expr(variable);
    built.least = 0;
    built.most = MAX(most, 0);
    return intern(builder, built);
}

const FshExpr *fsh_hardware(FshKernelBuilder *builder, FshExprKind kind, FshParallelType type,
                            int64_t most)
{
    FshExpr built = blank_expr(kind, builder->program->index_dtype);
    built.hardware = type;
    built.least = kind == FSH_EXPR_HARDWARE_SIZE;
    built.most = most;
    return intern(builder, built);
}

const FshExpr *fsh_load(FshKernelBuilder *builder, FshAccess access)
{
    FshExpr built = blank_expr(FSH_EXPR_LOAD, access.buffer->dtype);
    built.access = access;
    built.is_stable = false;
    built.rank = access.index->rank;
    return add_expr(builder, built);
}

static const FshExpr *finish_operation(FshKernelBuilder *builder, FshExpr built, FshOperator op,
                                       const FshExpr *const *operands, int count)
{
    FshValue values[3];
    g_assert(count <= (int)G_N_ELEMENTS(values));
    bool is_constant = true;
    int operation_count = 1;
    built.op = op;
    for (int i = 0; i < count; i++) {
        g_assert(operands[i]);
        built.operands[i] = operands[i];
        built.is_stable &= operands[i]->is_stable;
        built.rank = MAX(built.rank, operands[i]->rank);
        operation_count += operands[i]->operation_count;
        is_constant &= operands[i]->kind == FSH_EXPR_CONSTANT;
        values[i] = operands[i]->value;
    }
    built.operation_count = (uint16_t)MIN(operation_count, UINT16_MAX);
    if (is_constant)
        return fsh_constant(builder, fsh_operator_apply(op, values, built.dtype));
    return intern(builder, built);
}

const FshExpr *fsh_operation(FshKernelBuilder *builder, FshOperator op,
                             const FshExpr *const *operands, FshDType dtype)
{
    if ((op == FSH_OP_SET || op == FSH_OP_CAST) && operands[0]->dtype == dtype)
        return operands[0];
    if (op == FSH_OP_WHERE && operands[0]->kind == FSH_EXPR_CONSTANT)
        return operands[operands[0]->value.integer ? 1 : 2];
    return finish_operation(builder, blank_expr(FSH_EXPR_OPERATION, dtype), op, operands,
                            fsh_operator_info(op)->arity);
}

const FshExpr *fsh_cast(FshKernelBuilder *builder, const FshExpr *expr, FshDType dtype)
{
    return fsh_operation(builder, FSH_OP_CAST, (const FshExpr *[3]){expr}, dtype);
}

static FshDType binary_dtype(FshOperator op, const FshExpr *operand)
{
    return fsh_operator_info(op)->typing == FSH_TYPING_TEST ? FSH_BOOL : operand->dtype;
}

const FshExpr *fsh_binary(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                          const FshExpr *b)
{
    return fsh_operation(builder, op, (const FshExpr *[3]){a, b}, binary_dtype(op, a));
}

const FshExpr *fsh_where(FshKernelBuilder *builder, const FshExpr *condition, const FshExpr *a,
                         const FshExpr *b)
{
    return fsh_operation(builder, FSH_OP_WHERE, (const FshExpr *[]){condition, a, b}, a->dtype);
}

const FshExpr *fsh_both(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b)
{
    if (a && fsh_is_constant(a, true))
        a = NULL;
    if (!b || b == a || fsh_is_constant(b, true))
        return a;
    if (!a || fsh_is_constant(b, false))
        return b;
    return fsh_is_constant(a, false) ? a : fsh_binary(builder, FSH_OP_AND, a, b);
}

const FshExpr *fsh_index_operation(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                                   const FshExpr *b, int64_t least, int64_t most)
{
    FshExpr built = blank_expr(FSH_EXPR_OPERATION, binary_dtype(op, a));
    built.is_index_operation = true;
    built.least = least;
    built.most = most;
    return finish_operation(builder, built, op, (const FshExpr *[]){a, b}, 2);
}

bool fsh_is_constant(const FshExpr *expr, int64_t value)
{
    return expr->kind == FSH_EXPR_CONSTANT && !fsh_dtype_is_real(expr->dtype) &&
           expr->value.integer == value;
}

static FshStmt *append(FshKernelBuilder *builder, FshBlock *block, const FshStmt *stmt,
                       FshStmtProvenance provenance)
{
    FshStmt *copy = fsh_arena_copy(builder->stmt_arena, stmt, sizeof *stmt);
    copy->id = builder->program->stmt_count++;
    copy->body = copy->otherwise = (FshBlock){0};
    FSH_PUSH(builder->arena, builder->program->provenance->stmts, provenance);
    FSH_PUSH(builder->arena, *block, copy);
    return copy;
}

FshStmt *fsh_append_copy_of(FshKernelBuilder *builder, FshBlock *block, const FshStmt *stmt)
{
    return append(builder, block, stmt, *fsh_stmt_provenance(builder->program, stmt));
}

FshStmt *fsh_append(FshKernelBuilder *builder, FshBlock *block, FshStmtKind kind)
{
    return append(builder, block, &(FshStmt){.kind = kind}, builder->provenance);
}

FshStmt *fsh_append_call(FshKernelBuilder *builder, FshBlock *block, const FshFunction *function,
                         const char *result)
{
    FshStmt *stmt = fsh_append(builder, block, FSH_STMT_CALL);
    stmt->function = function;
    if (function->has_result)
        stmt->variable = fsh_variable_new(builder, result, function->result);
    return stmt;
}

FshBuffer *fsh_append_view(FshKernelBuilder *builder, FshBlock *block, const char *name,
                           FshDType dtype, FshBuffer *storage)
{
    FshBuffer *view = fsh_buffer_new(builder, name, dtype, storage->memory, FSH_BUFFER_VIEW,
                                     fsh_buffer_bytes(storage) / fsh_dtype_bytes(dtype));
    view->storage = storage;
    fsh_append_declare(builder, block, view);
    return view;
}

FshStmt *fsh_append_declare(FshKernelBuilder *builder, FshBlock *block, FshBuffer *buffer)
{
    FshStmt *stmt = fsh_append(builder, block, FSH_STMT_DECLARE);
    stmt->target.buffer = buffer;
    return stmt;
}

FshStmt *fsh_append_for(FshKernelBuilder *builder, FshBlock *block, FshVariable *variable,
                        const FshExpr *stop)
{
    FshStmt *stmt = fsh_append(builder, block, FSH_STMT_FOR);
    stmt->variable = variable;
    stmt->start = fsh_number(builder, 0, variable->dtype);
    stmt->value = stop;
    stmt->step = fsh_number(builder, 1, variable->dtype);
    return stmt;
}

FshStmt *fsh_append_if(FshKernelBuilder *builder, FshBlock *block, const FshExpr *condition)
{
    FshStmt *stmt = fsh_append(builder, block, FSH_STMT_IF);
    stmt->value = condition;
    return stmt;
}

FshStmt *fsh_append_assign(FshKernelBuilder *builder, FshBlock *block, const FshExpr *place,
                           const FshExpr *value)
{
    bool is_store = place->kind == FSH_EXPR_LOAD;
    FshStmt *stmt = fsh_append(builder, block, is_store ? FSH_STMT_STORE : FSH_STMT_ASSIGN);
    stmt->target = place->access;
    stmt->variable = (FshVariable *)place->variable;
    stmt->value = fsh_cast(builder, value, place->dtype);
    return stmt;
}

static const FshExpr *declare_variable(FshKernelBuilder *builder, FshBlock *block, const char *name,
                                       const FshExpr *value, bool is_mutable)
{
    FshStmt *stmt = fsh_append(builder, block, FSH_STMT_LET);
    stmt->variable = fsh_variable_new(builder, name, value->dtype);
    stmt->variable->is_mutable = is_mutable;
    stmt->value = value;
    if (!is_mutable && value->least >= 0)
        return fsh_read_index(builder, stmt->variable, value->most);
    return fsh_read(builder, stmt->variable);
}

const FshExpr *fsh_let(FshKernelBuilder *builder, FshBlock *block, const char *name,
                       const FshExpr *value)
{
    return declare_variable(builder, block, name, value, false);
}

const FshExpr *fsh_let_mutable(FshKernelBuilder *builder, FshBlock *block, const char *name,
                               const FshExpr *value)
{
    return declare_variable(builder, block, name, value, true);
}
