#include "nvfuser/kernel/expression.h"

#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/call.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/operand.h"
#include "nvfuser/kernel/scope.h"
#include "nvfuser/kernel/type.h"

enum { AND_LEVEL = 2, SUM_LEVEL = 9 };

typedef struct {
    const char *text;
    FshOperator op;
    int level;
} Sign;

static const Sign signs[] = {
    {"||", FSH_OP_OR, 1},          {"&&", FSH_OP_AND, AND_LEVEL}, {"|", FSH_OP_BIT_OR, 3},
    {"^", FSH_OP_BIT_XOR, 4},      {"&", FSH_OP_BIT_AND, 5},      {"==", FSH_OP_EQ, 6},
    {"!=", FSH_OP_NE, 6},          {"<", FSH_OP_LT, 7},           {"<=", FSH_OP_LE, 7},
    {">", FSH_OP_GT, 7},           {">=", FSH_OP_GE, 7},          {"<<", FSH_OP_SHIFT_LEFT, 8},
    {">>", FSH_OP_SHIFT_RIGHT, 8}, {"+", FSH_OP_ADD, SUM_LEVEL},  {"-", FSH_OP_SUB, SUM_LEVEL},
    {"*", FSH_OP_MUL, 10},         {"/", FSH_OP_DIV, 10},         {"%", FSH_OP_FMOD, 10},
};

static FshNvOperand binary(FshNvTranslator *reader, int least_level);
static FshNvOperand unary(FshNvTranslator *reader);

static const Sign *find_sign(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (text[0] == signs[i].text[0] && strcmp(text, signs[i].text) == 0)
            return &signs[i];
    return NULL;
}

bool fsh_nv_find_sign(const char *sign, FshOperator *op)
{
    const Sign *found = find_sign(sign);
    if (found)
        *op = found->op;
    return found;
}

static FshNvOperandList list_until(FshNvTranslator *reader, const char *closer)
{
    FshNvOperandList items = {0};
    while (fsh_nv_has_item(reader, closer, items.count))
        FSH_PUSH(reader->arena, items, fsh_nv_expression(reader));
    return items;
}

static FshNvOperand template_argument(FshNvTranslator *reader)
{
    if (!fsh_nv_sees_type(reader))
        return binary(reader, SUM_LEVEL);
    FshNvType type = fsh_nv_type(reader);
    return (FshNvOperand){.kind = FSH_NV_IS_TYPE,
                          .type = fsh_arena_copy(reader->arena, &type, sizeof type)};
}

FshNvOperandList fsh_nv_template_arguments(FshNvTranslator *reader)
{
    FshNvOperandList items = {0};
    if (!fsh_nv_takes(reader, "<") || !fsh_nv_enter(reader))
        return items;
    while (fsh_nv_has_item(reader, ">", items.count))
        FSH_PUSH(reader->arena, items, template_argument(reader));
    fsh_nv_leave(reader);
    return items;
}

FshValue fsh_nv_literal(const FshLexeme *lexeme)
{
    const char *text = lexeme->text;
    int64_t integer = lexeme->value.integer;
    FshDType dtype;
    if (fsh_dtype_is_real(lexeme->value.dtype)) {
        dtype = strpbrk(text, "fF") ? FSH_F32 : FSH_F64;
    } else if (strpbrk(text, "uU") ||
               (strpbrk(text, "xX") && integer >> 31 == 1 && !strpbrk(text, "lL"))) {
        dtype = strpbrk(text, "lL") || integer != (uint32_t)integer ? FSH_U64 : FSH_U32;
    } else {
        dtype = strpbrk(text, "lL") || integer != (int32_t)integer ? FSH_I64 : FSH_I32;
    }
    return fsh_value_cast(lexeme->value, dtype);
}

static FshNvOperand lambda(FshNvTranslator *reader)
{
    fsh_nv_expect(reader, "]");
    FshNvOperand function = {.kind = FSH_NV_IS_FUNCTION, .name = "the lambda", .code = reader->at};
    fsh_nv_skip_brackets(reader, "(");
    fsh_nv_skip_brackets(reader, "{");
    return function;
}

/* `float(x)`, `Array<int, 2>{a, b}` or `DefaultBlockDim()`. */
static FshNvOperand construction(FshNvTranslator *reader)
{
    FshNvType type = fsh_nv_type(reader);
    bool is_braced = fsh_nv_takes(reader, "{");
    if (!is_braced)
        fsh_nv_expect(reader, "(");
    FshNvOperandList items = list_until(reader, is_braced ? "}" : ")");
    FshNvOperand *block_size = fsh_nv_lookup(reader, "blockDim");
    if (strcmp(type.name, "DefaultBlockDim") == 0 && items.count == 0 && block_size)
        return *block_size;
    return fsh_nv_convert(reader, items.count == 1 ? items.items[0] : fsh_nv_tuple(reader, items),
                          type);
}

static FshNvOperand named_cast(FshNvTranslator *reader)
{
    fsh_nv_expect(reader, "<");
    FshNvType type = fsh_nv_type(reader);
    fsh_nv_expect(reader, ">");
    fsh_nv_expect(reader, "(");
    FshNvOperand operand = fsh_nv_expression(reader);
    fsh_nv_expect(reader, ")");
    return fsh_nv_convert(reader, operand, type);
}

static FshNvOperand size_of(FshNvTranslator *reader)
{
    fsh_nv_expect(reader, "(");
    const FshLexeme *at = reader->at;
    FshNvType type = fsh_nv_type(reader);
    if (type.kind != FSH_NV_TYPE_SCALAR || type.is_pointer)
        fsh_nv_fail(reader, at, "fsh's kernel reader knows only the sizes of numbers");
    fsh_nv_expect(reader, ")");
    return fsh_nv_value(fsh_number(reader->builder, fsh_dtype_bytes(type.dtype), FSH_U64));
}

static FshNvOperand named(FshNvTranslator *reader)
{
    const FshLexeme *at = reader->at;
    const char *name = fsh_nv_name(reader);
    const FshNvOperand *bound = fsh_nv_lookup(reader, name);
    if (bound)
        return *bound;
    if (fsh_is_among(name, "static_cast reinterpret_cast const_cast"))
        return named_cast(reader);
    if (strcmp(name, "sizeof") == 0)
        return size_of(reader);
    if (!fsh_nv_is_function(reader, name))
        fsh_nv_refuse(reader, at, name);
    return (FshNvOperand){
        .kind = FSH_NV_IS_FUNCTION, .name = name, .items = fsh_nv_template_arguments(reader)};
}

static FshNvOperand primary(FshNvTranslator *reader)
{
    if (reader->at->kind == FSH_LEXEME_NUMBER)
        return fsh_nv_value(fsh_constant(reader->builder, fsh_nv_literal(reader->at++)));
    if (reader->at->kind == FSH_LEXEME_NAME)
        return fsh_nv_sees_type(reader) ? construction(reader) : named(reader);
    if (reader->at->kind == FSH_LEXEME_STRING && reader->frame.is_runtime)
        return (FshNvOperand){.name = reader->at++->text};
    if (fsh_nv_takes(reader, "["))
        return lambda(reader);
    if (fsh_nv_takes(reader, "{"))
        return fsh_nv_tuple(reader, list_until(reader, "}"));
    if (reader->at->text[0] == '#')
        fsh_nv_refuse(reader, reader->at, reader->at->text);
    if (!fsh_nv_takes(reader, "("))
        fsh_nv_fail_expecting(reader, "an expression");
    FshNvOperand inner = fsh_nv_expression(reader);
    fsh_nv_expect(reader, ")");
    return inner;
}

static FshNvOperand member(FshNvTranslator *reader, FshNvOperand object)
{
    static const char *const fields[FSH_NV_FIELD_COUNT] = {"data", "logical_size", "alloc_stride"};
    const FshLexeme *at = reader->at;
    const char *name = fsh_nv_name(reader);
    for (int i = 0; object.kind == FSH_NV_IS_TENSOR && i < FSH_NV_FIELD_COUNT; i++) {
        FshNvOperand *field = &object.items.items[i];
        if (strcmp(name, fields[i]) == 0)
            return field->kind == FSH_NV_IS_NOTHING ? (FshNvOperand){.field = field} : *field;
    }
    if (object.kind == FSH_NV_IS_TUPLE && object.items.count == 3 && fsh_is_among(name, "x y z"))
        return object.items.items[name[0] - 'x'];
    if (object.kind == FSH_NV_IS_ARRAY && strcmp(name, "array") == 0)
        return object;
    if (object.kind == FSH_NV_IS_ARRAY && strcmp(name, "set") == 0) {
        fsh_nv_expect(reader, "(");
        FshNvOperandList arguments = list_until(reader, ")");
        if (arguments.count != 1)
            fsh_nv_fail(reader, at, "`set` takes 1 argument, but this call has %d",
                        arguments.count);
        else
            fsh_nv_fill(reader, at, object, arguments.items[0]);
        return (FshNvOperand){0};
    }
    if (object.kind == FSH_NV_IS_OBJECT)
        name = fsh_arena_printf(reader->arena, "%s::%s", object.name, name);
    if (object.kind != FSH_NV_IS_OBJECT || !fsh_nv_is_function(reader, name))
        fsh_nv_refuse(reader, at, name);
    return (FshNvOperand){.kind = FSH_NV_IS_FUNCTION,
                          .name = name,
                          .items = fsh_nv_template_arguments(reader),
                          .members = object.members};
}

/* A function in a variable is a reduction's operator, and takes the items of tuples one by one. */
static FshNvOperandList spread(FshNvTranslator *reader, FshNvOperandList arguments)
{
    FshNvOperandList all = {0};
    FSH_EACH (argument, arguments) {
        FshNvOperandList items = fsh_nv_items(reader, argument);
        FSH_PUSH_ALL(reader->arena, all, items);
    }
    return all;
}

static FshNvOperand postfix(FshNvTranslator *reader)
{
    const FshLexeme *first = reader->at;
    FshNvOperand operand = primary(reader);
    for (;;) {
        if (fsh_nv_takes(reader, ".")) {
            operand = member(reader, operand);
        } else if (fsh_nv_takes(reader, "[")) {
            FshNvOperand index = fsh_nv_expression(reader);
            fsh_nv_expect(reader, "]");
            operand = fsh_nv_subscript(reader, operand, index);
        } else if (fsh_nv_takes(reader, "(")) {
            FshNvOperandList arguments = list_until(reader, ")");
            if (reader->frame.is_runtime && fsh_nv_lookup(reader, first->text))
                arguments = spread(reader, arguments);
            operand = fsh_nv_call(reader, first, operand, arguments);
        } else {
            return operand;
        }
    }
}

/* Takes the `(T)` of a cast, but not the start of `(T(x) + 1)`. */
static bool takes_cast(FshNvTranslator *reader, FshNvType *type)
{
    const FshLexeme *first = reader->at;
    if (fsh_nv_takes(reader, "(") && fsh_nv_sees_type(reader)) {
        *type = fsh_nv_type(reader);
        if (fsh_nv_takes(reader, ")"))
            return true;
    }
    reader->at = first;
    return false;
}

static FshNvOperand prefixed(FshNvTranslator *reader)
{
    FshNvType type;
    if (takes_cast(reader, &type))
        return fsh_nv_convert(reader, unary(reader), type);
    if (fsh_nv_takes(reader, "-"))
        return fsh_nv_unary(reader, FSH_OP_NEG, unary(reader));
    if (fsh_nv_takes(reader, "+"))
        return fsh_nv_value(fsh_nv_scalar(reader, unary(reader)));
    if (fsh_nv_takes(reader, "!"))
        return fsh_nv_unary(reader, FSH_OP_NOT, unary(reader));
    if (fsh_nv_takes(reader, "~"))
        return fsh_nv_unary(reader, FSH_OP_BIT_NOT, unary(reader));
    if (fsh_nv_takes(reader, "*"))
        return fsh_nv_dereference(reader, unary(reader));
    if (fsh_nv_takes(reader, "&"))
        return fsh_nv_address_of(reader, unary(reader));
    return postfix(reader);
}

static FshNvOperand unary(FshNvTranslator *reader)
{
    if (!fsh_nv_enter(reader))
        return (FshNvOperand){0};
    FshNvOperand operand = prefixed(reader);
    fsh_nv_leave(reader);
    return reader->error ? (FshNvOperand){0} : operand;
}

static void require_no_statements(FshNvTranslator *reader, const FshLexeme *at, bool has_some)
{
    if (has_some)
        fsh_nv_fail(reader, at, "fsh's kernel reader needs this call in a statement of its own");
}

static FshNvOperand binary(FshNvTranslator *reader, int least_level)
{
    FshNvOperand left = unary(reader);
    while (!reader->error && reader->at->kind == FSH_LEXEME_SIGN) {
        const Sign *sign = find_sign(reader->at->text);
        if (!sign || sign->level < least_level)
            break;
        const FshLexeme *at = ++reader->at;
        int made = reader->builder->program->stmt_count;
        FshNvOperand right = binary(reader, sign->level + 1);
        require_no_statements(
            reader, at, sign->level <= AND_LEVEL && reader->builder->program->stmt_count > made);
        left = fsh_nv_binary(reader, sign->op, left, right);
    }
    return left;
}

static FshNvOperand arm(FshNvTranslator *reader, FshBlock *block, bool is_dead)
{
    FshBlock *outer = reader->block;
    reader->block = block;
    reader->dead_arms += is_dead;
    FshNvOperand operand = fsh_nv_expression(reader);
    reader->dead_arms -= is_dead;
    reader->block = outer;
    return operand;
}

/* Between calls that have no value, as in a vectorized `where`, it is an `if`. */
static FshNvOperand choice(FshNvTranslator *reader, const FshExpr *condition)
{
    const FshLexeme *at = reader->at;
    FshBlock blocks[2] = {0};
    FshNvOperand a = arm(reader, &blocks[0], fsh_is_constant(condition, false));
    fsh_nv_expect(reader, ":");
    FshNvOperand b = arm(reader, &blocks[1], fsh_is_constant(condition, true));
    if (a.kind != FSH_NV_IS_NOTHING || b.kind != FSH_NV_IS_NOTHING) {
        require_no_statements(reader, at, blocks[0].count + blocks[1].count > 0);
        return fsh_nv_choose(reader, condition, a, b);
    }
    FshStmt *stmt = fsh_append_if(reader->builder, reader->block, condition);
    stmt->body = blocks[0];
    stmt->otherwise = blocks[1];
    return (FshNvOperand){0};
}

FshNvOperand fsh_nv_expression(FshNvTranslator *reader)
{
    FshNvOperand operand = binary(reader, 1);
    if (!fsh_nv_takes(reader, "?") || !fsh_nv_enter(reader))
        return operand;
    operand = choice(reader, fsh_nv_scalar_as(reader, operand, FSH_BOOL));
    fsh_nv_leave(reader);
    return operand;
}

FshNvOperand fsh_nv_pure_expression(FshNvTranslator *reader)
{
    const FshLexeme *at = reader->at;
    FshBlock block = {0};
    FshNvOperand operand = arm(reader, &block, false);
    require_no_statements(reader, at, block.count > 0);
    return operand;
}
