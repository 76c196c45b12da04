#include "nvfuser/kernel/declaration.h"

#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/expression.h"
#include "nvfuser/kernel/operand.h"
#include "nvfuser/kernel/scope.h"
#include "nvfuser/kernel/storage.h"
#include "nvfuser/kernel/type.h"

bool fsh_nv_is_assigned(const FshNvTranslator *reader, const char *name)
{
    return !reader->frame.is_runtime && g_hash_table_contains(reader->assigned, name);
}

FshNvOperand fsh_nv_tensor(FshNvTranslator *reader, FshNvType type, const FshNvOperand *fields)
{
    return (FshNvOperand){
        .kind = FSH_NV_IS_TENSOR,
        .type = fsh_arena_copy(reader->arena, &type, sizeof type),
        .items = FSH_TABULATE(FshNvOperandList, reader->arena, i, FSH_NV_FIELD_COUNT, fields[i])};
}

/* `extern __shared__ char array[]`, or `float x[4]`. */
static FshNvOperand with_brackets(FshNvTranslator *reader, const char *name, FshNvType type)
{
    enum { LONGEST = 1 << 24 };
    if (type.is_shared && type.kind == FSH_NV_TYPE_BYTES && fsh_nv_takes(reader, "]"))
        return (FshNvOperand){.kind = FSH_NV_IS_BYTES, .expr = fsh_nv_integer(reader, 0).expr};
    type.length = fsh_nv_constant(reader, fsh_nv_expression(reader), "an array's length");
    if (type.kind != FSH_NV_TYPE_SCALAR || type.is_pointer || type.length < 1 ||
        type.length > LONGEST)
        fsh_nv_fail(reader, reader->at - 1, "an array must hold from 1 to %d numbers", LONGEST);
    fsh_nv_expect(reader, "]");
    return reader->error ? (FshNvOperand){0} : fsh_nv_array(reader, name, type);
}

static FshNvOperand without_value(FshNvTranslator *reader, const char *name, FshNvType type)
{
    if (type.is_pointer || type.is_reference)
        fsh_nv_fail(reader, reader->at - 1, "fsh's kernel reader needs the value of `%s` at once",
                    name);
    else if (type.kind == FSH_NV_TYPE_SCALAR)
        return fsh_nv_scalar_local(reader, name, type.dtype);
    else if (type.kind == FSH_NV_TYPE_ARRAY)
        return fsh_nv_array(reader, name, type);
    else if (type.kind == FSH_NV_TYPE_TENSOR)
        return fsh_nv_tensor(reader, type, (FshNvOperand[FSH_NV_FIELD_COUNT]){0});
    else
        fsh_nv_fail_expecting(reader, "a value");
    return (FshNvOperand){0};
}

/* `auto X = *reinterpret_cast<Array<T, N>*>(&Y)` is how nvFuser means to reuse registers as another
 * type. It declares a copy, so X is a local array with nothing of use in it, even if Y is shared.
 */
static bool takes_retyped_copy(FshNvTranslator *reader, FshNvType *type)
{
    const FshLexeme *first = reader->at;
    if (type->kind == FSH_NV_TYPE_AUTO && !type->is_reference && fsh_nv_takes(reader, "*") &&
        fsh_nv_takes(reader, "reinterpret_cast") && fsh_nv_takes(reader, "<") &&
        fsh_nv_sees(reader, "Array")) {
        *type = fsh_nv_type(reader);
        fsh_nv_expect(reader, ">");
        fsh_nv_expect(reader, "(");
        fsh_nv_expect(reader, "&");
        fsh_nv_expression(reader);
        fsh_nv_expect(reader, ")");
        return true;
    }
    reader->at = first;
    return false;
}

static FshNvOperand with_value(FshNvTranslator *reader, const char *name, FshNvType type)
{
    if (takes_retyped_copy(reader, &type))
        return fsh_nv_array(reader, name, type);
    FshNvOperand value = fsh_nv_expression(reader);
    if (value.kind == FSH_NV_IS_NOTHING)
        fsh_nv_fail_wanting(reader, "a value", value);
    if (reader->error)
        return (FshNvOperand){0};
    if (type.is_reference && value.is_place)
        return fsh_nv_dereference(
            reader, fsh_nv_keep(reader, name, fsh_nv_address_of(reader, value), false));
    if (type.is_reference && value.kind != FSH_NV_IS_SCALAR)
        return fsh_nv_alias(reader, name, value);

    bool is_mutable = reader->frame.is_runtime ? !type.is_const : fsh_nv_is_assigned(reader, name);
    if (type.kind == FSH_NV_TYPE_AUTO && !type.is_pointer && value.kind == FSH_NV_IS_ARRAY)
        type = (FshNvType){.kind = FSH_NV_TYPE_ARRAY,
                           .dtype = value.buffer->dtype,
                           .name = type.name,
                           .length = value.length};
    value = fsh_nv_convert(reader, value, type);
    if (type.kind == FSH_NV_TYPE_ARRAY && !type.is_pointer) {
        /* A copy of a tensor's sizes must stay as constant as they are. */
        if (!is_mutable && strcmp(type.name, "nvfuser_index_t") == 0 && fsh_nv_is_constant(value))
            return value;
        FshNvOperand array = fsh_nv_array(reader, name, type);
        fsh_nv_assign(reader, array, value);
        return array;
    }
    fsh_nv_name_shared(reader, name, value);
    return fsh_nv_keep(reader, name, value, is_mutable);
}

/* nvFuser writes `T x; x = e;` for `T x = e;`. */
static bool takes_first_assignment(FshNvTranslator *reader, const char *name)
{
    if (!fsh_nv_sees(reader, ";") || !fsh_lexeme_is(reader->at + 1, name) ||
        !fsh_lexeme_is(reader->at + 2, "="))
        return false;
    for (const FshLexeme *at = reader->at + 3;
         at->kind != FSH_LEXEME_END && !fsh_lexeme_is(at, ";"); at++)
        if (fsh_lexeme_is(at, name))
            return false;
    reader->at += 3;
    return true;
}

const FshLexeme *fsh_nv_declaration(FshNvTranslator *reader)
{
    const FshLexeme *first = reader->at;
    FshNvType type = fsh_nv_type(reader);
    const FshLexeme *at = reader->at;
    const char *name = fsh_nv_name(reader);
    FshNvOperand value;
    if (fsh_nv_takes(reader, "[")) {
        value = with_brackets(reader, name, type);
    } else if (type.is_shared) {
        fsh_nv_fail_expecting(reader, "`[`, since only arrays can be `__shared__` here");
        return first;
    } else if (takes_first_assignment(reader, name)) {
        first = reader->at - 2;
        value = with_value(reader, name, type);
    } else {
        value = (fsh_nv_takes(reader, "=") ? with_value : without_value)(reader, name, type);
    }
    fsh_nv_bind(reader, at, name, value);
    return first;
}
