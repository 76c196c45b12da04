#include "nvfuser/kernel/assembly.h"

#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/expression.h"
#include "nvfuser/kernel/operand.h"

static FshStmt *append(FshNvTranslator *reader, FshStmtKind kind)
{
    return fsh_append(reader->builder, reader->block, kind);
}

/* An address inside an element becomes an index out of bounds, so that it is caught. */
static const FshExpr *element_at(FshNvTranslator *reader, FshNvOperand address)
{
    FshNvOperand offset = fsh_nv_value(address.expr);
    FshNvOperand size = fsh_nv_integer(reader, fsh_dtype_bytes(address.buffer->dtype));
    const FshExpr *is_inside =
        fsh_nv_scalar_as(reader, fsh_nv_binary(reader, FSH_OP_FMOD, offset, size), FSH_BOOL);
    return fsh_nv_index(reader, fsh_nv_choose(reader, is_inside, fsh_nv_integer(reader, -1),
                                              fsh_nv_binary(reader, FSH_OP_DIV, offset, size)));
}

static void copy(FshNvTranslator *reader, FshNvOperandList operands)
{
    FshNvOperand to = operands.items[0];
    FshAccess from;
    int64_t bytes = fsh_nv_constant(reader, operands.items[2], "the size of a copy");
    if (to.kind != FSH_NV_IS_ADDRESS)
        fsh_nv_fail_wanting(reader, "what toSmem gives as the first argument of `cp.async`", to);
    if (!fsh_nv_access(reader, operands.items[1], &from))
        return;
    int size = fsh_dtype_bytes(from.buffer->dtype);
    if (from.buffer->memory != FSH_GLOBAL || from.buffer->dtype != to.buffer->dtype ||
        (bytes != 4 && bytes != 8 && bytes != 16) || bytes < size) {
        fsh_nv_fail(reader, reader->at - 1,
                    "`cp.async` has a wrong argument: it copies 4, 8 or 16 bytes of one type from "
                    "global to shared memory");
        return;
    }
    FshStmt *stmt = append(reader, FSH_STMT_COPY);
    stmt->is_async = true;
    stmt->target = (FshAccess){to.buffer, element_at(reader, to), {0}};
    stmt->source = from;
    stmt->count = (int)bytes / size;
    if (operands.count > 3) /* its flag says to read nothing */
        stmt->value = fsh_nv_scalar(reader, fsh_nv_unary(reader, FSH_OP_NOT, operands.items[3]));
}

static void commit(FshNvTranslator *reader, FshNvOperandList operands G_GNUC_UNUSED)
{
    append(reader, FSH_STMT_ASYNC_COMMIT);
}

static void await_groups(FshNvTranslator *reader, FshNvOperandList operands)
{
    int64_t count = fsh_nv_constant(reader, operands.items[0], "the number of groups");
    if (count < 0 || count > INT32_MAX)
        fsh_nv_fail(reader, reader->at - 1, "`cp.async.wait_group` has a wrong argument");
    append(reader, FSH_STMT_ASYNC_WAIT)->count = (int)count;
}

static void await_all(FshNvTranslator *reader, FshNvOperandList operands)
{
    commit(reader, operands);
    append(reader, FSH_STMT_ASYNC_WAIT);
}

#define GUARDED "{ .reg .pred p0; setp.ne.b32 p0, %3, 0; "

static const struct {
    const char *text;
    int operand_count;
    void (*translate)(FshNvTranslator *reader, FshNvOperandList operands);
} forms[] = {
    {GUARDED "cp.async.ca.shared.global [%0], [%1], %2, p0; }", 4, copy},
    {GUARDED "cp.async.cg.shared.global [%0], [%1], %2, p0; }", 4, copy},
    {"cp.async.ca.shared.global [%0], [%1], %2;", 3, copy},
    {"cp.async.cg.shared.global [%0], [%1], %2;", 3, copy},
    {"cp.async.commit_group;", 0, commit},
    {"cp.async.wait_group %0;", 1, await_groups},
    {"cp.async.wait_all;", 0, await_all},
};

/* The adjacent strings as one, with single spaces between its words. */
static char *read_text(FshNvTranslator *reader)
{
    GString *text = g_string_new(NULL);
    for (; !reader->error && reader->at->kind == FSH_LEXEME_STRING; reader->at++, reader->fuel--) {
        for (const char *at = reader->at->text; *at; at++) {
            bool is_escaped_space = at[0] == '\\' && (at[1] == 'n' || at[1] == 't');
            at += is_escaped_space;
            if (!is_escaped_space && *at != ' ')
                g_string_append_c(text, *at);
            else if (text->len > 0 && text->str[text->len - 1] != ' ')
                g_string_append_c(text, ' ');
        }
    }
    return g_strchomp(g_string_free(text, false));
}

/* Of the last instruction, since those before it only prepare its operands. */
static const char *opcode_in(FshNvTranslator *reader, const char *text)
{
    const char *end = strrchr(text, ';');
    const char *start = end ? end : text;
    while (start > text && start[-1] != ';')
        start--;
    start += strspn(start, "{ ");
    return fsh_arena_span(reader->arena, start, start + strcspn(start, " ;"));
}

static FshNvOperandList read_operands(FshNvTranslator *reader)
{
    FshNvOperandList operands = {0};
    while (!reader->error && !fsh_nv_takes(reader, ")")) {
        if (fsh_nv_takes(reader, ":") || fsh_nv_takes(reader, "::") || fsh_nv_takes(reader, ","))
            continue;
        if (reader->at->kind != FSH_LEXEME_STRING) {
            fsh_nv_fail_expecting(reader, "a constraint, as in \"r\"");
            break;
        }
        reader->at++;
        if (fsh_nv_takes(reader, "(")) {
            FSH_PUSH(reader->arena, operands, fsh_nv_expression(reader));
            fsh_nv_expect(reader, ")");
        }
    }
    return operands;
}

void fsh_nv_assembly(FshNvTranslator *reader)
{
    const FshLexeme *word = reader->at - 1;
    fsh_nv_takes(reader, "volatile");
    fsh_nv_expect(reader, "(");
    g_autofree char *text = read_text(reader);
    size_t form = 0;
    while (form < G_N_ELEMENTS(forms) && strcmp(text, forms[form].text) != 0)
        form++;
    if (form == G_N_ELEMENTS(forms)) {
        fsh_nv_refuse(reader, word, opcode_in(reader, text));
        return;
    }
    FshNvOperandList operands = read_operands(reader);
    if (operands.count != forms[form].operand_count)
        fsh_nv_fail(reader, word, "`%s` takes %d arguments, but it has %d", opcode_in(reader, text),
                    forms[form].operand_count, operands.count);
    if (!reader->error)
        forms[form].translate(reader, operands);
    fsh_nv_expect(reader, ";");
}
