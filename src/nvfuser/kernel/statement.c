#include "nvfuser/kernel/statement.h"

#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/assembly.h"
#include "nvfuser/kernel/assigned.h"
#include "nvfuser/kernel/call.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/declaration.h"
#include "nvfuser/kernel/expression.h"
#include "nvfuser/kernel/operand.h"
#include "nvfuser/kernel/scope.h"
#include "nvfuser/kernel/storage.h"
#include "nvfuser/kernel/type.h"

static FshStmt *append(FshNvTranslator *reader, FshStmtKind kind)
{
    return fsh_append(reader->builder, reader->block, kind);
}

static void statement_in(FshNvTranslator *reader, FshBlock *block, bool is_loop)
{
    FshBlock *outer = reader->block;
    FshNvScope scope = fsh_nv_open_scope(reader);
    reader->block = block;
    reader->frame.loops += is_loop;
    fsh_nv_statement(reader);
    reader->block = outer;
    fsh_nv_close_scope(reader, scope);
}

static void braces(FshNvTranslator *reader)
{
    FshNvScope scope = fsh_nv_open_scope(reader);
    while (!reader->error && !fsh_nv_takes(reader, "}"))
        fsh_nv_statement(reader);
    fsh_nv_close_scope(reader, scope);
}

/* An assignment, a step such as `++i`, or a call. */
static void effect(FshNvTranslator *reader)
{
    const FshLexeme *step = reader->at;
    bool is_step = fsh_nv_takes(reader, "++") || fsh_nv_takes(reader, "--");
    FshNvOperand place = fsh_nv_expression(reader);
    step = is_step ? step : reader->at;
    if (is_step || fsh_nv_takes(reader, "++") || fsh_nv_takes(reader, "--")) {
        fsh_nv_assign(reader, place,
                      fsh_nv_binary(reader, step->text[0] == '+' ? FSH_OP_ADD : FSH_OP_SUB, place,
                                    fsh_nv_integer(reader, 1)));
    } else if (!reader->error && fsh_lexeme_assigns(reader->at)) {
        const char *sign = reader->at++->text;
        FshNvOperand value = fsh_nv_expression(reader);
        FshOperator op;
        if (fsh_nv_find_sign(fsh_arena_span(reader->arena, sign, sign + strlen(sign) - 1), &op))
            value = fsh_nv_binary(reader, op, place, value);
        else if (sign[1])
            fsh_nv_refuse(reader, step, sign);
        fsh_nv_assign(reader, place, value);
    } else if (place.kind == FSH_NV_IS_FUNCTION) {
        fsh_nv_construct(reader, place);
    }
}

static const FshExpr *condition(FshNvTranslator *reader, FshNvOperand (*read)(FshNvTranslator *))
{
    fsh_nv_expect(reader, "(");
    const FshExpr *value = fsh_nv_scalar_as(reader, read(reader), FSH_BOOL);
    fsh_nv_expect(reader, ")");
    return value;
}

static void constant_if(FshNvTranslator *reader)
{
    bool holds = fsh_nv_constant(reader, fsh_nv_value(condition(reader, fsh_nv_expression)),
                                 "the condition");
    for (int arm = 0; arm == 0 || (arm == 1 && fsh_nv_takes(reader, "else")); arm++) {
        if (holds == (arm == 0))
            fsh_nv_statement(reader);
        else
            fsh_nv_skip_brackets(reader, "{");
    }
}

static void if_statement(FshNvTranslator *reader)
{
    if (fsh_nv_takes(reader, "constexpr")) {
        constant_if(reader);
        return;
    }
    const FshExpr *value = condition(reader, fsh_nv_expression);
    FshStmt *stmt = fsh_append_if(reader->builder, reader->block, value);
    statement_in(reader, &stmt->body, false);
    if (fsh_nv_takes(reader, "else"))
        statement_in(reader, &stmt->otherwise, false);
}

static void while_statement(FshNvTranslator *reader)
{
    FshStmt *stmt = append(reader, FSH_STMT_WHILE);
    stmt->value = condition(reader, fsh_nv_pure_expression);
    statement_in(reader, &stmt->body, true);
}

/* The runtime's `for (k : n)` is written out, so that k is a constant. */
static void unrolled_loop(FshNvTranslator *reader)
{
    const FshLexeme *name = reader->at;
    reader->at += 2;
    int64_t count = fsh_nv_constant(reader, fsh_nv_expression(reader), "a count");
    fsh_nv_expect(reader, ")");
    const FshLexeme *body = reader->at;
    for (int64_t k = 0; k < count && !reader->error; k++) {
        FshNvScope scope = fsh_nv_open_scope(reader);
        fsh_nv_bind(reader, name, name->text, fsh_nv_integer(reader, k));
        fsh_nv_statement(reader);
        fsh_nv_close_scope(reader, scope);
        reader->at = body;
    }
    fsh_nv_skip_brackets(reader, "{");
}

/* Whether `expr` keeps its value, and its comparisons their meaning, as a `dtype`. */
static bool fits(const FshExpr *expr, FshDType dtype)
{
    return fsh_nv_common_dtype(expr->dtype, dtype) == dtype ||
           (expr->kind == FSH_EXPR_CONSTANT && expr->dtype == FSH_I64 &&
            expr->value.integer == (int32_t)expr->value.integer);
}

/* Reads the head of a loop that fsh_nv_counted_step accepts. NULL if its types rule out the IR's.
 */
static FshStmt *counted_head(FshNvTranslator *reader)
{
    FshNvType type = fsh_nv_type(reader);
    const FshLexeme *name = reader->at;
    if (type.kind != FSH_NV_TYPE_SCALAR || type.is_pointer ||
        (type.dtype != FSH_I32 && type.dtype != FSH_I64) || !fsh_nv_takes(reader, name->text) ||
        !fsh_nv_takes(reader, "="))
        return NULL;
    const FshExpr *start = fsh_nv_scalar_as(reader, fsh_nv_pure_expression(reader), type.dtype);
    fsh_nv_expect(reader, ";");
    fsh_nv_expect(reader, name->text);
    fsh_nv_expect(reader, "<");
    FshNvOperand bound = fsh_nv_pure_expression(reader);
    fsh_nv_expect(reader, ";");
    bool is_prefix = fsh_nv_takes(reader, "++");
    fsh_nv_expect(reader, name->text);
    FshNvOperand step = is_prefix || fsh_nv_takes(reader, "++") || !fsh_nv_expect(reader, "+=")
                            ? fsh_nv_integer(reader, 1)
                            : fsh_nv_pure_expression(reader);
    fsh_nv_expect(reader, ")");
    if (!fits(fsh_nv_scalar(reader, bound), type.dtype) ||
        !fits(fsh_nv_scalar(reader, step), type.dtype) || !fsh_nv_scalar(reader, step)->is_stable)
        return NULL;
    FshVariable *variable = fsh_nv_variable(reader, name->text, type.dtype);
    FshStmt *stmt = fsh_append_for(reader->builder, reader->block, variable,
                                   fsh_nv_scalar_as(reader, bound, type.dtype));
    stmt->start = start;
    stmt->step = fsh_nv_scalar_as(reader, step, type.dtype);
    fsh_nv_bind(reader, name, name->text, fsh_nv_value(fsh_read(reader->builder, variable)));
    return stmt;
}

static void general_loop(FshNvTranslator *reader)
{
    if (fsh_nv_sees_type(reader))
        fsh_nv_declaration(reader);
    else if (!fsh_nv_sees(reader, ";"))
        effect(reader);
    fsh_nv_expect(reader, ";");
    FshStmt *stmt = append(reader, FSH_STMT_WHILE);
    stmt->value = fsh_nv_scalar_as(reader,
                                   fsh_nv_sees(reader, ";") ? fsh_nv_integer(reader, 1)
                                                            : fsh_nv_pure_expression(reader),
                                   FSH_BOOL);
    fsh_nv_expect(reader, ";");
    FshBlock step = {0};
    FshBlock *outer = reader->block;
    reader->block = &step;
    if (!fsh_nv_sees(reader, ")"))
        effect(reader);
    reader->block = outer;
    fsh_nv_expect(reader, ")");
    statement_in(reader, &stmt->body, true);
    FSH_PUSH_ALL(reader->builder->arena, stmt->body, step);
}

static void for_statement(FshNvTranslator *reader)
{
    const FshLexeme *step = fsh_nv_counted_step(reader->at - 1);
    if (!fsh_nv_expect(reader, "("))
        return;
    const FshLexeme *head = reader->at;
    if (reader->frame.is_runtime && fsh_lexeme_is(head + 1, ":")) {
        unrolled_loop(reader);
        return;
    }
    FshNvScope scope = fsh_nv_open_scope(reader);
    FshStmt *stmt = step && !fsh_nv_is_assigned(reader, step->text) ? counted_head(reader) : NULL;
    if (stmt) {
        statement_in(reader, &stmt->body, true);
    } else {
        if (step)
            g_hash_table_add(reader->assigned, (void *)step->text);
        reader->at = head;
        general_loop(reader);
    }
    fsh_nv_close_scope(reader, scope);
}

static void break_statement(FshNvTranslator *reader)
{
    if (reader->frame.loops == 0)
        fsh_nv_fail(reader, reader->at - 1, "this `break` is in no loop");
    append(reader, FSH_STMT_BREAK);
    fsh_nv_expect(reader, ";");
}

static void return_statement(FshNvTranslator *reader)
{
    if (!reader->frame.is_kernel)
        fsh_nv_fail(reader, reader->at - 1, "a lambda may `return` only at its end");
    append(reader, FSH_STMT_RETURN);
    fsh_nv_expect(reader, ";");
}

static void define_magic_zero(FshNvTranslator *reader)
{
    static const char name[] = "nvfuser_zero";
    append(reader, FSH_STMT_BARRIER);
    fsh_nv_bind(
        reader, reader->at - 1, name,
        fsh_nv_keep(reader, name, fsh_nv_integer(reader, 0), fsh_nv_is_assigned(reader, name)));
}

static void nothing(FshNvTranslator *reader G_GNUC_UNUSED)
{
}

/* Returns where the statement does its work. */
static const FshLexeme *bare_statement(FshNvTranslator *reader)
{
    static const struct {
        const char *word;
        void (*read)(FshNvTranslator *reader);
    } forms[] = {
        {"{", braces},
        {";", nothing},
        {"if", if_statement},
        {"for", for_statement},
        {"while", while_statement},
        {"break", break_statement},
        {"return", return_statement},
        {"asm", fsh_nv_assembly},
        {"NVFUSER_DEFINE_MAGIC_ZERO", define_magic_zero},
        {"NVFUSER_UPDATE_MAGIC_ZERO", nothing},
    };
    const FshLexeme *first = reader->at;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (fsh_nv_takes(reader, forms[i].word)) {
            forms[i].read(reader);
            return first;
        }
    }
    if (first->kind == FSH_LEXEME_END)
        fsh_nv_expect(reader, "}");
    else if (fsh_nv_sees_type(reader))
        first = fsh_nv_declaration(reader);
    else
        effect(reader);
    fsh_nv_expect(reader, ";");
    return first;
}

/* Gives the statements that have none their position and the tensor that they help to compute. */
static void attribute(const FshProgram *program, FshStmt *stmt, FshPosition position,
                      const FshTensor *tensor)
{
    if (stmt->position.line)
        return;
    stmt->position = (FshSourcePosition){position.line, position.column};
    FshStmtProvenance *provenance = fsh_stmt_provenance(program, stmt);
    if (!provenance->tensor)
        provenance->tensor = tensor || !stmt->target.buffer
                                 ? tensor
                                 : fsh_buffer_tensor(program, stmt->target.buffer);
    FSH_EACH (inner, stmt->function ? stmt->function->body : stmt->body)
        attribute(program, inner, position, provenance->tensor);
    FSH_EACH (inner, stmt->otherwise)
        attribute(program, inner, position, provenance->tensor);
    if (!provenance->tensor && stmt->body.count == 1)
        provenance->tensor = fsh_stmt_tensor(program, stmt->body.items[0]);
}

void fsh_nv_statement(FshNvTranslator *reader)
{
    if (!fsh_nv_enter(reader))
        return;
    FshBlock *block = reader->block;
    int count = block->count;
    const FshLexeme *at = bare_statement(reader);
    for (; reader->frame.is_kernel && count < block->count; count++)
        attribute(reader->builder->program, block->items[count], at->position, NULL);
    fsh_nv_leave(reader);
}
