#include "kernel/print_stmt.h"

#include "kernel/effects.h"
#include "kernel/print_expr.h"
#include "kernel/print_helpers.h"
#include "kernel/print_line.h"

static const FshBufferUse reading = {.is_read = true};

static FshBufferUse use_of_target(const FshStmt *stmt)
{
    return (FshBufferUse){fsh_effects(stmt).reads_target, fsh_effects(stmt).writes_target};
}

/* Ends the statement's own line, with its guard number and comment. */
static void finish(FshPrinter *printer, const FshStmt *stmt, const char *ending)
{
    fsh_put(printer, ending);
    if (stmt->guard_number)
        fsh_put_format(printer, " // %s %d", fsh_is_barrier(stmt) ? "barrier" : "predicate",
                       stmt->guard_number);
    if (stmt->comment) {
        fsh_put(printer, stmt->guard_number ? ": " : " // ");
        fsh_put_remark(printer, stmt->comment);
    }
    fsh_end_line(printer, stmt);
}

static void put_address(FshPrinter *printer, const FshAccess *access, FshBufferUse use)
{
    fsh_note_use(printer, access->buffer, use);
    fsh_put(printer, "&");
    fsh_put_element(printer, access);
}

/* The address without `volatile`, which atomics, barriers and PTX do not take. */
static void put_pointer(FshPrinter *printer, const FshAccess *access, FshBufferUse use)
{
    if (access->buffer->is_volatile)
        fsh_put_format(printer, "(%s *)", fsh_type_text(printer, access->buffer->dtype));
    put_address(printer, access, use);
}

static void put_declarator(FshPrinter *printer, const FshVariable *variable)
{
    fsh_put_format(printer, "%s%s %s = ", variable->is_mutable ? "" : "const ",
                   fsh_type_text(printer, variable->dtype), variable->name);
}

/* `form`, where $d declares the statement's variable, $v is its value, $n its count, and $t, $s and
 * $r point to its target, source and second source. */
static void put_form(FshPrinter *printer, const FshStmt *stmt, const char *form)
{
    for (const char *mark; (mark = strchr(form, '$')); form = mark + 2) {
        fsh_put_format(printer, "%.*s", (int)(mark - form), form);
        if (mark[1] == 'd')
            put_declarator(printer, stmt->variable);
        else if (mark[1] == 'v')
            fsh_put_value(printer, stmt->value);
        else if (mark[1] == 'n')
            fsh_put_format(printer, "%d", stmt->count);
        else if (mark[1] == 't')
            put_pointer(printer, &stmt->target, use_of_target(stmt));
        else
            put_pointer(printer, mark[1] == 's' ? &stmt->source : &stmt->second_source, reading);
    }
    fsh_put(printer, form);
}

static bool reads_target(const FshExpr *expr, const FshStmt *stmt)
{
    if (stmt->kind == FSH_STMT_ASSIGN)
        return expr->kind == FSH_EXPR_VARIABLE && expr->variable == stmt->variable;
    const FshBuffer *buffer = stmt->target.buffer;
    return expr->kind == FSH_EXPR_LOAD && expr->access.buffer == buffer && !buffer->is_volatile &&
           (buffer->is_scalar || expr->access.index == stmt->target.index);
}

/* " = a + b", or " += b" where a is what is assigned to. */
static void put_assignment(FshPrinter *printer, const FshStmt *stmt)
{
    const FshExpr *value = stmt->value;
    bool is_compound = value->kind == FSH_EXPR_OPERATION && value->dtype != FSH_BOOL &&
                       (value->op == FSH_OP_ADD || value->op == FSH_OP_SUB ||
                        value->op == FSH_OP_MUL || value->op == FSH_OP_DIV) &&
                       !fsh_cuda_spelling(value)[1] && reads_target(value->operands[0], stmt);
    if (!is_compound) {
        put_form(printer, stmt, " = $v");
        return;
    }
    if (stmt->kind == FSH_STMT_STORE)
        fsh_note_use(printer, stmt->target.buffer, reading);
    fsh_put_format(printer, " %s= ", fsh_operator_info(value->op)->cuda_real);
    (value->op == FSH_OP_DIV ? fsh_put_argument : fsh_put_value)(printer, value->operands[1]);
}

static void put_assign(FshPrinter *printer, const FshStmt *stmt)
{
    fsh_put(printer, stmt->variable->name);
    put_assignment(printer, stmt);
}

static void put_reuse(FshPrinter *printer, const FshBuffer *buffer)
{
    const FshBuffer *storage = buffer->storage;
    while (storage->storage && buffer->role != FSH_BUFFER_VIEW)
        storage = storage->storage;
    const char *type =
        fsh_arena_printf(printer->arena, "%s%s", buffer->is_volatile ? "volatile " : "",
                         fsh_type_text(printer, buffer->dtype));
    fsh_put_format(printer, "%s %s%s = ", type, buffer->is_scalar ? "&" : "*const ", buffer->name);
    if (buffer->is_scalar && storage->is_scalar && buffer->dtype == storage->dtype) {
        fsh_put(printer, storage->name);
        return;
    }
    if (buffer->is_scalar)
        fsh_put(printer, "*");
    if (buffer->dtype != storage->dtype)
        fsh_put_format(printer, "(%s *)", type);
    fsh_put_format(printer, "%s%s", storage->is_scalar ? "&" : "", storage->name);
}

static void put_declare(FshPrinter *printer, const FshStmt *stmt)
{
    const FshBuffer *buffer = stmt->target.buffer;
    if (buffer->storage) {
        put_reuse(printer, buffer);
        return;
    }
    if (buffer->alignment > fsh_dtype_bytes(buffer->dtype))
        fsh_put_format(printer, "alignas(%d) ", buffer->alignment);
    fsh_put_format(printer, "%s %s", fsh_type_text(printer, buffer->dtype), buffer->name);
    if (!buffer->is_scalar)
        fsh_put_format(printer, "[%" PRId64 "]", MAX(buffer->size, 1));
}

static void put_store(FshPrinter *printer, const FshStmt *stmt)
{
    const FshBuffer *buffer = stmt->target.buffer;
    fsh_note_use(printer, buffer, use_of_target(stmt));
    fsh_put_element(printer, &stmt->target);
    if (buffer->is_volatile && fsh_dtype_is_narrow(buffer->dtype))
        put_form(printer, stmt, ".bits = ($v).bits");
    else
        put_assignment(printer, stmt);
}

static void put_async_copy(FshPrinter *printer, const FshStmt *stmt, int bytes)
{
    fsh_need_helper(printer, stmt->value ? FSH_HELPER_COPY_ASYNC_OR_ZERO : FSH_HELPER_COPY_ASYNC);
    fsh_put_format(printer, "copy_async%s<%d>", stmt->value ? "_or_zero" : "", bytes);
    put_form(printer, stmt, stmt->value ? "($t, $s, $v)" : "($t, $s)");
}

/* CUDA's own type of this many bytes, which the compiler moves in one access. */
static const char *vector_type(FshDType dtype, int bytes)
{
    switch (bytes) {
    case 16:
        return dtype == FSH_F32 ? "float4" : dtype == FSH_F64 ? "double2" : "uint4";
    case 8:
        return dtype == FSH_F32 ? "float2" : "uint2";
    case 4:
        return "unsigned";
    default:
        return "unsigned short";
    }
}

static void put_copy(FshPrinter *printer, const FshStmt *stmt)
{
    FshDType dtype = stmt->target.buffer->dtype;
    int bytes = stmt->count * fsh_dtype_bytes(dtype);
    if (stmt->is_async) {
        put_async_copy(printer, stmt, bytes);
        return;
    }
    const char *type = stmt->count == 1 ? fsh_type_text(printer, dtype) : vector_type(dtype, bytes);
    fsh_put_format(printer, "*(%s *)", type);
    put_address(printer, &stmt->target, use_of_target(stmt));
    fsh_put_format(printer, " = *(const %s *)", type);
    put_address(printer, &stmt->source, reading);
}

static void put_call(FshPrinter *printer, const FshStmt *stmt)
{
    const char *separator = "";
    if (stmt->variable)
        put_declarator(printer, stmt->variable);
    fsh_put_format(printer, "%s(", stmt->function->name);
    FSH_EACH (argument, stmt->arguments) {
        fsh_put(printer, separator);
        fsh_put_value(printer, argument);
        separator = ", ";
    }
    for (int i = 0; i < stmt->buffers.count; i++) {
        const FshBuffer *buffer = stmt->buffers.items[i];
        const FshBuffer *parameter = stmt->function->buffers.items[i];
        fsh_note_use(printer, buffer, printer->uses[parameter->id]);
        fsh_put(printer, separator);
        if (buffer->dtype != parameter->dtype || (buffer->is_volatile && !parameter->is_volatile))
            fsh_put_format(printer, "(%s *)", fsh_type_text(printer, parameter->dtype));
        fsh_put_format(printer, "%s%s", buffer->is_scalar ? "&" : "", buffer->name);
        separator = ", ";
    }
    fsh_put(printer, ")");
}

static void put_return(FshPrinter *printer, const FshStmt *stmt)
{
    put_form(printer, stmt, stmt->value ? "return $v" : "return");
}

static void put_shuffle(FshPrinter *printer, const FshStmt *stmt)
{
    bool is_half = fsh_dtype_is_narrow(stmt->value->dtype);
    put_form(printer, stmt,
             is_half ? "$d{(unsigned short)__shfl_xor_sync(0xffffffff, ("
                     : "$d__shfl_xor_sync(0xffffffff, ");
    fsh_put_argument(printer, stmt->value);
    put_form(printer, stmt, is_half ? ").bits, $n)}" : ", $n)");
}

static void need_async_helper(FshPrinter *printer, const FshStmt *stmt)
{
    fsh_need_helper(printer, stmt->kind == FSH_STMT_ASYNC_WAIT ? FSH_HELPER_ASYNC_WAIT
                                                               : FSH_HELPER_ASYNC_COMMIT);
}

static void name_load_matrix(FshPrinter *printer, const FshStmt *stmt)
{
    fsh_put_load_matrix_name(printer, stmt->count, stmt->is_transposed);
}

static void need_mma_helpers(FshPrinter *printer, const FshStmt *stmt)
{
    bool is_f16 = stmt->source.buffer->dtype == FSH_F16;
    fsh_need_narrow_helper(printer, stmt->source.buffer->dtype, FSH_NARROW_TYPE);
    fsh_need_helper(printer, is_f16 ? FSH_HELPER_MMA_F16 : FSH_HELPER_MMA_BF16);
}

static void put_for(FshPrinter *printer, const FshStmt *stmt)
{
    const char *name = stmt->variable->name;
    FshExpr index = {
        .kind = FSH_EXPR_VARIABLE, .dtype = stmt->variable->dtype, .variable = stmt->variable};
    FshExpr test = {.kind = FSH_EXPR_OPERATION,
                    .dtype = FSH_BOOL,
                    .op = FSH_OP_LT,
                    .operands = {&index, stmt->value}};
    if (stmt->unrolling != FSH_COMPILER_MAY_UNROLL)
        fsh_put_lines(printer,
                      stmt->unrolling == FSH_UNROLLED ? "#pragma unroll\n" : "#pragma unroll 1\n");
    fsh_put_format(printer, "for (%s %s = ", fsh_type_text(printer, index.dtype), name);
    fsh_put_value(printer, stmt->start);
    fsh_put(printer, "; ");
    fsh_put_value(printer, &test);
    fsh_put_format(printer, "; %s += ", name);
    fsh_put_value(printer, stmt->step);
    finish(printer, stmt, ") {");
    fsh_put_block(printer, stmt->body);
    fsh_put_lines(printer, "}\n");
}

static void put_conditional(FshPrinter *printer, const FshStmt *stmt)
{
    put_form(printer, stmt, stmt->kind == FSH_STMT_WHILE ? "while ($v" : "if ($v");
    finish(printer, stmt, ") {");
    fsh_put_block(printer, stmt->body);
    if (stmt->otherwise.count > 0) {
        fsh_put_lines(printer, "} else {\n");
        fsh_put_block(printer, stmt->otherwise);
    }
    fsh_put_lines(printer, "}\n");
}

static void put_task(FshPrinter *printer, const FshStmt *stmt)
{
    fsh_put_remark(printer, stmt->comment);
    fsh_end_line(printer, stmt);
}

/* A statement is what `put` writes, then its `form`, and a semicolon unless it `ends_itself`. */
static const struct {
    void (*put)(FshPrinter *printer, const FshStmt *stmt);
    const char *form;
    bool ends_itself;
} forms[] = {
    [FSH_STMT_LET] = {.form = "$d$v"},
    [FSH_STMT_ASSIGN] = {.put = put_assign},
    [FSH_STMT_DECLARE] = {.put = put_declare},
    [FSH_STMT_STORE] = {.put = put_store},
    [FSH_STMT_COPY] = {.put = put_copy},
    [FSH_STMT_FOR] = {.put = put_for, .ends_itself = true},
    [FSH_STMT_IF] = {.put = put_conditional, .ends_itself = true},
    [FSH_STMT_WHILE] = {.put = put_conditional, .ends_itself = true},
    [FSH_STMT_BREAK] = {.form = "break"},
    [FSH_STMT_RETURN] = {.put = put_return},
    [FSH_STMT_CALL] = {.put = put_call},
    [FSH_STMT_BARRIER] = {.form = "__syncthreads()"},
    [FSH_STMT_FENCE] = {.form = "__threadfence()"},
    [FSH_STMT_ATOMIC_ADD] = {.form = "$datomicAdd($t, $v)"},
    [FSH_STMT_SHUFFLE] = {.put = put_shuffle},
    [FSH_STMT_ASYNC_COMMIT] = {.put = need_async_helper, .form = "async_commit()"},
    [FSH_STMT_ASYNC_WAIT] = {.put = need_async_helper, .form = "async_wait<$n>()"},
    [FSH_STMT_LOAD_MATRIX] = {.put = name_load_matrix, .form = "($t, $s)"},
    [FSH_STMT_MMA] = {.put = need_mma_helpers, .form = "mma_m16n8k16($t, $s, $r)"},
    [FSH_STMT_TASK] = {.put = put_task, .ends_itself = true},
};
G_STATIC_ASSERT(G_N_ELEMENTS(forms) == FSH_STMT_KIND_COUNT);

/* Whether `float x;` and `x = y;` can be `float x = y;`. */
static bool initialises(const FshStmt *store, const FshStmt *declare)
{
    const FshBuffer *buffer = declare->target.buffer;
    return declare->kind == FSH_STMT_DECLARE && store->kind == FSH_STMT_STORE &&
           store->target.buffer == buffer && buffer->is_scalar && !buffer->storage &&
           !declare->comment &&
           !(store->value->operands[0] && reads_target(store->value->operands[0], store));
}

void fsh_put_block(FshPrinter *printer, FshBlock block)
{
    printer->depth++;
    for (int i = 0; i < block.count; i++) {
        const FshStmt *stmt = block.items[i];
        if (forms[stmt->kind].put)
            forms[stmt->kind].put(printer, stmt);
        if (forms[stmt->kind].form)
            put_form(printer, stmt, forms[stmt->kind].form);
        if (i + 1 < block.count && initialises(block.items[i + 1], stmt)) {
            put_assignment(printer, block.items[++i]);
            finish(printer, block.items[i], ";");
            FSH_LAST(printer->lines).declaration = stmt;
        } else if (!forms[stmt->kind].ends_itself) {
            finish(printer, stmt, ";");
        }
    }
    printer->depth--;
}
