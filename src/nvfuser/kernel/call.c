#include "nvfuser/kernel/call.h"

#include "kernel/effects.h"
#include "kernel/walk.h"
#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/expression.h"
#include "nvfuser/kernel/operand.h"
#include "nvfuser/kernel/primitives.h"
#include "nvfuser/kernel/scope.h"
#include "nvfuser/kernel/statement.h"
#include "nvfuser/kernel/storage.h"
#include "nvfuser/kernel/type.h"

typedef enum { RUNTIME, HELPER, CLASS } RowKind;

static const struct {
    RowKind kind;
    const char *names;
    const char *text;
} rows[] = {
#define FSH_RUNTIME(names, ...) {RUNTIME, names, #__VA_ARGS__},
#define FSH_HELPER(names, ...) {HELPER, names, #__VA_ARGS__},
#define FSH_CLASS(names, ...) {CLASS, names, #__VA_ARGS__},
#include "nvfuser/kernel/runtime.def"
};

/* How many arguments a list of parameters takes. */
typedef struct {
    int least;
    int most;
} Arity;

typedef struct {
    const FshLexeme *code; /* its template parameters, or else its parameters */
    Arity templates;
    Arity parameters;
    bool is_one_statement;
} Definition;

/* The next row with that name after `row`, or -1. */
static int find_row(const FshNvTranslator *reader, const char *name, int row)
{
    while (++row < (int)G_N_ELEMENTS(rows))
        if ((rows[row].kind != HELPER || reader->frame.is_runtime) &&
            fsh_is_among(name, rows[row].names))
            return row;
    return -1;
}

bool fsh_nv_is_function(const FshNvTranslator *reader, const char *name)
{
    FshNvScalarFunction scalar;
    return (reader->frame.is_runtime && fsh_nv_find_primitive(name)) ||
           fsh_nv_find_scalar_function(name, reader->source->index_dtype, &scalar) ||
           find_row(reader, name, -1) >= 0;
}

/* Types at the end of a list may be left to deduction, and `...` takes any number. */
static Arity count_parameters(const FshLexeme **cursor, const char *closer)
{
    Arity arity = {0};
    const FshLexeme *at = *cursor + 1;
    for (bool is_first = true; !fsh_lexeme_is(at, closer) && at->kind != FSH_LEXEME_END; at++) {
        if (fsh_lexeme_is(at, "...")) {
            arity = (Arity){arity.most - 1, INT32_MAX / 2};
        } else if (is_first) {
            arity.most++;
            arity.least = fsh_lexeme_is(at, "typename") ? arity.least : arity.most;
        }
        is_first = fsh_lexeme_is(at, ",");
    }
    *cursor = at + (at->kind != FSH_LEXEME_END);
    return arity;
}

static Definition survey(const FshLexeme *code)
{
    Definition definition = {.code = code};
    if (fsh_lexeme_is(code, "<"))
        definition.templates = count_parameters(&code, ">");
    definition.parameters = count_parameters(&code, ")");
    if (!fsh_lexeme_is(code, "{"))
        return definition;
    int open = 1;
    while (open > 0 && (++code)->kind != FSH_LEXEME_END && !fsh_lexeme_is(code, ";"))
        open += fsh_nv_bracket_step(code);
    definition.is_one_statement =
        open == 1 && fsh_lexeme_is(code, ";") && fsh_lexeme_is(code + 1, "}");
    return definition;
}

static const Definition *definition_of(FshNvTranslator *reader, int row)
{
    Definition *known = g_hash_table_lookup(reader->definitions, rows[row].text);
    if (!known) {
        known = FSH_NEW(reader->arena, Definition);
        *known = survey(fsh_nv_lexemes(reader, rows[row].text));
        g_hash_table_insert(reader->definitions, (void *)rows[row].text, known);
    }
    return known;
}

static bool allows(Arity arity, int count)
{
    return count >= arity.least && count <= arity.most;
}

static bool check_count(FshNvTranslator *reader, const FshLexeme *at, const char *name, Arity arity,
                        int count, const char *noun)
{
    int wanted = CLAMP(count, arity.least, arity.most);
    if (wanted != count)
        fsh_nv_reject(
            reader, at,
            fsh_arena_printf(
                reader->arena,
                "`%s` takes %d %s%s, but this call has %d, so the kernel does not compile", name,
                wanted, noun, wanted == 1 ? "" : "s", count));
    return wanted == count;
}

static void bind_templates(FshNvTranslator *reader, FshNvOperandList given)
{
    if (!fsh_nv_takes(reader, "<"))
        return;
    for (int i = 0; fsh_nv_has_item(reader, ">", i); i++) {
        bool is_type = fsh_nv_takes(reader, "typename");
        FshNvType type = is_type ? (FshNvType){.kind = FSH_NV_TYPE_DEDUCED} : fsh_nv_type(reader);
        if (fsh_nv_takes(reader, "...")) /* the types of a tuple, which its items have already */
            given.count = i;
        type.name = fsh_nv_name(reader);
        FshNvOperand value =
            i < given.count
                ? given.items[i]
                : (FshNvOperand){.kind = FSH_NV_IS_TYPE,
                                 .type = fsh_arena_copy(reader->arena, &type, sizeof type)};
        if (!is_type)
            value =
                fsh_nv_integer(reader, fsh_nv_constant(reader, fsh_nv_convert(reader, value, type),
                                                       "a template argument"));
        else if (value.kind != FSH_NV_IS_TYPE || value.type->is_pointer ||
                 (i < given.count && value.type->kind != FSH_NV_TYPE_SCALAR &&
                  value.type->kind != FSH_NV_TYPE_DIM3))
            fsh_nv_fail_wanting(reader, "a number's type", value);
        fsh_nv_bind(reader, reader->at, type.name, value);
    }
}

/* Of a number, or of what a pointer points at. */
static FshDType dtype_of(FshNvTranslator *reader, FshNvOperand argument, bool is_pointer)
{
    FshAccess access;
    if (is_pointer)
        return fsh_nv_access(reader, argument, &access)
                   ? fsh_nv_element_dtype(reader, access.buffer)
                   : FSH_I32;
    return argument.is_place ? fsh_nv_element_dtype(reader, argument.expr->access.buffer)
                             : fsh_nv_scalar(reader, argument)->dtype;
}

static FshNvType deduce(FshNvTranslator *reader, FshNvType type, FshNvOperand argument)
{
    type.dtype = dtype_of(reader, argument, type.is_pointer);
    FshNvType *found = FSH_NEW(reader->arena, FshNvType);
    *found = (FshNvType){.dtype = type.dtype, .name = fsh_dtypes[type.dtype].dump_name};
    fsh_nv_lookup(reader, type.name)->type = found;
    type.kind = found->kind;
    type.name = found->name;
    return type;
}

/* What a parameter of `type` stands for. */
static FshNvOperand receive(FshNvTranslator *reader, FshNvType type, FshNvOperand argument)
{
    if (type.kind == FSH_NV_TYPE_DEDUCED)
        type = deduce(reader, type, argument);
    if (type.kind != FSH_NV_TYPE_SCALAR)
        return fsh_nv_convert(reader, argument, type);
    bool is_output = type.is_reference && !type.is_const;
    if (is_output && !argument.is_place)
        fsh_nv_fail_wanting(reader, "a place to write to", argument);
    if (reader->error || (!is_output && !type.is_pointer))
        return fsh_nv_convert(reader, argument, type);
    FshDType given = dtype_of(reader, argument, type.is_pointer);
    if (given != type.dtype)
        fsh_nv_fail(reader, reader->at, "expected `%s`, not `%s`", type.name,
                    fsh_dtypes[given].dump_name);
    return is_output ? argument : fsh_nv_convert(reader, argument, type);
}

/* A single statement reads before it writes, so it needs no copies of its arguments. That keeps a
 * function that only returns a value an expression. */
static void bind_parameters(FshNvTranslator *reader, FshNvOperandList given, bool makes_copies)
{
    fsh_nv_expect(reader, "(");
    for (int i = 0; fsh_nv_has_item(reader, ")", i); i++) {
        FshNvType type = fsh_nv_type(reader);
        FshNvOperand value = {0};
        if (fsh_nv_takes(reader, "...")) {
            FshNvOperandList rest = {0};
            for (int k = i; k < given.count; k++) {
                FshNvOperandList items = fsh_nv_items(reader, given.items[k]);
                FSH_PUSH_ALL(reader->arena, rest, items);
            }
            value = fsh_nv_tuple(reader, rest);
        } else if (i < given.count) {
            value = receive(reader, type, given.items[i]);
        }
        const FshLexeme *at = reader->at;
        const char *name = fsh_nv_name(reader);
        if (makes_copies && !type.is_reference && value.kind == FSH_NV_IS_SCALAR)
            value = fsh_nv_keep(reader, name, value, !reader->frame.is_runtime);
        fsh_nv_bind(reader, at, name, value);
    }
}

static FshNvOperand read_body(FshNvTranslator *reader)
{
    fsh_nv_expect(reader, "{");
    while (!reader->error && !fsh_nv_takes(reader, "}")) {
        if (!fsh_nv_takes(reader, "return")) {
            fsh_nv_statement(reader);
            continue;
        }
        FshNvOperand result = fsh_nv_expression(reader);
        fsh_nv_expect(reader, ";");
        fsh_nv_expect(reader, "}");
        return result;
    }
    return (FshNvOperand){0};
}

/* The result's `members` are the names that the body leaves, if it has no value. */
static FshNvOperand expand(FshNvTranslator *reader, const Definition *definition,
                           FshNvOperand function, FshNvOperandList arguments)
{
    const FshLexeme *resume = reader->at;
    FshNvScope outer = fsh_nv_open_frame(reader, !function.code);
    for (const FshNvBinding *member = function.members;
         member && member->frame == function.members->frame; member = member->previous)
        fsh_nv_bind(reader, resume, member->name, member->value);
    fsh_nv_open_scope(reader);
    reader->at = definition->code;
    bind_templates(reader, function.items);
    bind_parameters(reader, arguments, !definition->is_one_statement);
    FshNvOperand result = read_body(reader);
    if (result.kind == FSH_NV_IS_NOTHING)
        result.members = reader->newest;
    fsh_nv_close_scope(reader, outer);
    reader->at = resume;
    return result;
}

static void widen_scope(FshStmt *stmt, void *data)
{
    FshFunction *function = data;
    function->together = MAX(function->together, fsh_effects(stmt).together);
}

/* The tensor of the first buffer among the operands, which is where the result goes. */
static const FshTensor *written_tensor(const FshNvTranslator *reader, FshNvOperandList operands)
{
    if (operands.count == 0)
        return NULL;
    FshNvOperand first = operands.items[0];
    const FshBuffer *buffer = first.is_place ? first.expr->access.buffer : first.buffer;
    if (first.kind == FSH_NV_IS_TUPLE)
        return written_tensor(reader, first.items);
    return buffer ? fsh_buffer_tensor(reader->builder->program, buffer) : NULL;
}

/* Makes one statement of the body, so that the debugger steps over it. */
static void append_as_call(FshNvTranslator *reader, const char *name, FshBlock body,
                           FshNvOperandList arguments)
{
    FshKernelBuilder *builder = reader->builder;
    FshFunction *function = FSH_NEW(builder->arena, FshFunction);
    *function = (FshFunction){.name = fsh_arena_strdup(builder->arena, name), .body = body};
    fsh_visit_stmts(body, widen_scope, function);
    if (strcmp(name, "grid_sync::sync") == 0)
        function->orders = FSH_GRID_SCOPE;
    FshStmt *call = fsh_append_call(builder, reader->block, function, NULL);
    fsh_stmt_provenance(builder->program, call)->tensor = written_tensor(reader, arguments);
}

static FshNvOperand call_from_kernel(FshNvTranslator *reader, const FshLexeme *at, int row,
                                     FshNvOperand function, FshNvOperandList arguments)
{
    FshBlock body = {0};
    FshBlock *outer = reader->block;
    reader->block = &body;
    reader->callee = function.name;
    reader->call = at->position;
    FshNvOperand result = expand(reader, definition_of(reader, row), function, arguments);
    reader->callee = NULL;
    reader->block = outer;
    bool is_simple = body.count == 0 || (body.count == 1 && body.items[0]->body.count == 0);
    if (is_simple || result.kind != FSH_NV_IS_NOTHING || rows[row].kind == CLASS)
        FSH_PUSH_ALL(reader->builder->arena, *outer, body);
    else
        append_as_call(reader, function.name, body, arguments);
    return result;
}

static FshNvOperand call_row(FshNvTranslator *reader, const FshLexeme *at, FshNvOperand function,
                             FshNvOperandList arguments)
{
    int first = find_row(reader, function.name, -1);
    for (int row = first; row >= 0; row = find_row(reader, function.name, row)) {
        const Definition *definition = definition_of(reader, row);
        if (allows(definition->templates, function.items.count) &&
            allows(definition->parameters, arguments.count))
            return reader->callee ? expand(reader, definition, function, arguments)
                                  : call_from_kernel(reader, at, row, function, arguments);
    }
    const Definition *definition = definition_of(reader, first);
    if (check_count(reader, at, function.name, definition->templates, function.items.count,
                    "template argument"))
        check_count(reader, at, function.name, definition->parameters, arguments.count, "argument");
    return (FshNvOperand){0};
}

static FshNvOperand call_scalar(FshNvTranslator *reader, const FshLexeme *at, FshNvOperand function,
                                FshNvScalarFunction scalar, FshNvOperandList arguments)
{
    int arity = fsh_operator_info(scalar.op)->arity;
    if (!check_count(reader, at, function.name, (Arity){0, 0}, function.items.count,
                     "template argument") ||
        !check_count(reader, at, function.name, (Arity){arity, arity}, arguments.count, "argument"))
        return (FshNvOperand){0};
    const char *outer = reader->callee;
    if (!outer) {
        reader->callee = function.name;
        reader->call = at->position;
    }
    FshNvOperand result = fsh_nv_apply(reader, scalar, arguments);
    reader->callee = outer;
    return result;
}

FshNvOperand fsh_nv_call(FshNvTranslator *reader, const FshLexeme *at, FshNvOperand function,
                         FshNvOperandList arguments)
{
    if (function.kind != FSH_NV_IS_FUNCTION)
        fsh_nv_fail_wanting(reader, "a function", function);
    if (reader->error)
        return (FshNvOperand){0};
    if (function.code) {
        Definition definition = survey(function.code);
        return check_count(reader, at, function.name, definition.parameters, arguments.count,
                           "argument")
                   ? expand(reader, &definition, function, arguments)
                   : (FshNvOperand){0};
    }
    FshNvPrimitive primitive = fsh_nv_find_primitive(function.name);
    if (primitive)
        return primitive(reader, arguments.items);
    FshNvScalarFunction scalar;
    if (fsh_nv_find_scalar_function(function.name, reader->source->index_dtype, &scalar))
        return call_scalar(reader, at, function, scalar, arguments);
    return call_row(reader, at, function, arguments);
}

void fsh_nv_fill(FshNvTranslator *reader, const FshLexeme *at, FshNvOperand array,
                 FshNvOperand value)
{
    FshNvType type = {.dtype = array.buffer->dtype,
                      .name = fsh_dtypes[array.buffer->dtype].dump_name};
    FshNvOperand templates[] = {{.kind = FSH_NV_IS_TYPE, .type = &type},
                                fsh_nv_integer(reader, array.length)};
    FshNvOperand arguments[] = {array, value};
    fsh_nv_call(reader, at,
                (FshNvOperand){
                    .kind = FSH_NV_IS_FUNCTION, .name = "Array::set", .items = {templates, 2, 2}},
                (FshNvOperandList){arguments, 2, 2});
}

void fsh_nv_construct(FshNvTranslator *reader, FshNvOperand class)
{
    const FshLexeme *at = reader->at;
    int row = class.code ? -1 : find_row(reader, class.name, -1);
    if (row < 0 || rows[row].kind != CLASS) {
        fsh_nv_expect(reader, "(");
        return;
    }
    const char *name = fsh_nv_name(reader);
    FshNvOperand made = fsh_nv_call(reader, at, class, (FshNvOperandList){0});
    fsh_nv_bind(
        reader, at, name,
        (FshNvOperand){.kind = FSH_NV_IS_OBJECT, .name = class.name, .members = made.members});
}
