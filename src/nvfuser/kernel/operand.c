#include "nvfuser/kernel/operand.h"

#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/storage.h"

enum { LONGEST_TUPLE = 64 };

FshNvOperand fsh_nv_integer(FshNvTranslator *reader, int64_t value)
{
    return fsh_nv_value(
        fsh_number(reader->builder, value, value == (int32_t)value ? FSH_I32 : FSH_I64));
}

FshNvOperand fsh_nv_tuple(FshNvTranslator *reader, FshNvOperandList items)
{
    if (items.count > LONGEST_TUPLE)
        fsh_nv_fail(reader, reader->at - 1, "a list may have at most %d items", LONGEST_TUPLE);
    FSH_EACH (item, items)
        if (item.kind == FSH_NV_IS_TUPLE)
            fsh_nv_fail_wanting(reader, "a number", item);
    reader->fuel -= items.count;
    return reader->error ? (FshNvOperand){0}
                         : (FshNvOperand){.kind = FSH_NV_IS_TUPLE, .items = items};
}

bool fsh_nv_is_constant(FshNvOperand operand)
{
    if (operand.kind == FSH_NV_IS_TUPLE)
        return FSH_ALL(item, operand.items, fsh_nv_is_constant(item));
    return operand.expr && operand.expr->kind == FSH_EXPR_CONSTANT;
}

FshNvOperand fsh_nv_pointer_to(FshNvTranslator *reader, FshBuffer *buffer)
{
    return (FshNvOperand){
        .kind = FSH_NV_IS_POINTER, .buffer = buffer, .expr = fsh_nv_integer(reader, 0).expr};
}

void fsh_nv_fail_wanting(FshNvTranslator *reader, const char *wanted, FshNvOperand found)
{
    static const char *const nouns[] = {
        [FSH_NV_IS_NOTHING] = "something with no value",
        [FSH_NV_IS_SCALAR] = "a number",
        [FSH_NV_IS_POINTER] = "a pointer",
        [FSH_NV_IS_NULL] = "a null pointer",
        [FSH_NV_IS_ARRAY] = "an array",
        [FSH_NV_IS_BYTES] = "a pointer to bytes",
        [FSH_NV_IS_ADDRESS] = "an address in shared memory",
        [FSH_NV_IS_TENSOR] = "a tensor",
        [FSH_NV_IS_TUPLE] = "a tuple",
        [FSH_NV_IS_TYPE] = "a type",
        [FSH_NV_IS_FUNCTION] = "a function",
        [FSH_NV_IS_OBJECT] = "an object",
    };
    if (!reader->error)
        fsh_nv_fail(reader, reader->at - 1, "expected %s, not %s", wanted, nouns[found.kind]);
}

const FshExpr *fsh_nv_scalar(FshNvTranslator *reader, FshNvOperand operand)
{
    if (operand.kind == FSH_NV_IS_SCALAR)
        return operand.expr;
    fsh_nv_fail_wanting(reader, "a number", operand);
    return fsh_nv_integer(reader, 0).expr;
}

const FshExpr *fsh_nv_scalar_as(FshNvTranslator *reader, FshNvOperand operand, FshDType dtype)
{
    const FshExpr *expr = fsh_nv_scalar(reader, operand);
    /* threadIdx.x is unsigned only on its way to a signed index. */
    if (expr->kind == FSH_EXPR_OPERATION && expr->op == FSH_OP_CAST && expr->dtype == FSH_U32 &&
        expr->operands[0]->kind == FSH_EXPR_HARDWARE_INDEX)
        expr = expr->operands[0];
    return fsh_nv_weigh(reader, fsh_cast(reader->builder, expr, dtype));
}

const FshExpr *fsh_nv_index(FshNvTranslator *reader, FshNvOperand operand)
{
    FshDType dtype = fsh_nv_scalar(reader, operand)->dtype;
    if (fsh_dtype_is_real(dtype))
        fsh_nv_fail(reader, reader->at - 1, "expected an integer, not a %s",
                    fsh_dtypes[dtype].dump_name);
    return fsh_nv_scalar_as(reader, operand, dtype == FSH_I32 ? FSH_I32 : FSH_I64);
}

int64_t fsh_nv_constant(FshNvTranslator *reader, FshNvOperand operand, const char *what)
{
    const FshExpr *expr = fsh_nv_index(reader, operand);
    if (expr->kind == FSH_EXPR_CONSTANT)
        return expr->value.integer;
    fsh_nv_fail(reader, reader->at - 1, "%s must be known at the launch", what);
    return 0;
}

bool fsh_nv_access(FshNvTranslator *reader, FshNvOperand operand, FshAccess *access)
{
    if (operand.kind != FSH_NV_IS_POINTER && operand.kind != FSH_NV_IS_ARRAY) {
        fsh_nv_fail_wanting(reader, "a pointer", operand);
        return false;
    }
    *access = (FshAccess){operand.buffer, operand.expr, {0}};
    return !reader->error;
}

FshNvOperandList fsh_nv_items(FshNvTranslator *reader, FshNvOperand operand)
{
    bool is_short = operand.kind == FSH_NV_IS_ARRAY && operand.length <= LONGEST_TUPLE;
    reader->fuel -= is_short ? operand.length : 1;
    if (operand.kind == FSH_NV_IS_TUPLE)
        return operand.items;
    return FSH_TABULATE(FshNvOperandList, reader->arena, i, is_short ? operand.length : 1,
                        is_short ? fsh_nv_subscript(reader, operand, fsh_nv_integer(reader, i))
                                 : operand);
}

static FshNvOperand convert_pointer(FshNvTranslator *reader, FshNvOperand operand, FshNvType type)
{
    bool is_typed = type.kind == FSH_NV_TYPE_SCALAR || type.kind == FSH_NV_TYPE_ARRAY;
    if (operand.kind == FSH_NV_IS_NULL)
        return operand;
    if (operand.kind != FSH_NV_IS_BYTES) {
        FshAccess access;
        if (!fsh_nv_access(reader, operand, &access))
            return (FshNvOperand){0};
        operand.kind = FSH_NV_IS_POINTER;
        if (type.kind != FSH_NV_TYPE_AUTO &&
            (!is_typed || type.dtype != fsh_nv_element_dtype(reader, access.buffer)))
            operand = fsh_nv_bytes_at(reader, access, type);
    }
    if (operand.kind == FSH_NV_IS_BYTES && is_typed)
        operand = fsh_nv_elements_at(reader, operand, type.dtype);
    operand.is_scratch |= strcmp(type.name, "void") == 0;
    operand.length = type.length;
    return operand;
}

FshNvOperand fsh_nv_convert(FshNvTranslator *reader, FshNvOperand operand, FshNvType type)
{
    if (type.is_pointer)
        return convert_pointer(reader, operand, type);
    switch (type.kind) {
    case FSH_NV_TYPE_SCALAR:
        if (operand.kind == FSH_NV_IS_ADDRESS && type.dtype == FSH_U32)
            return operand;
        return fsh_nv_value(fsh_nv_scalar_as(reader, operand, type.dtype));
    case FSH_NV_TYPE_ARRAY:
    case FSH_NV_TYPE_DIM3: {
        bool is_array = type.kind == FSH_NV_TYPE_ARRAY;
        FshNvOperandList items = fsh_nv_items(reader, operand);
        if (items.count != (is_array ? type.length : 3))
            fsh_nv_fail_wanting(reader, is_array ? "an array of that length" : "a dim3", operand);
        return fsh_nv_tuple(
            reader, FSH_COLLECT(FshNvOperandList, reader->arena, item, items,
                                fsh_nv_value(fsh_nv_scalar_as(reader, item,
                                                              is_array ? type.dtype : FSH_I32))));
    }
    case FSH_NV_TYPE_TENSOR:
    case FSH_NV_TYPE_HOST_SCALAR:
        if (operand.kind != FSH_NV_IS_TENSOR)
            fsh_nv_fail_wanting(reader, "a tensor", operand);
        return operand;
    case FSH_NV_TYPE_BYTES:
    case FSH_NV_TYPE_DEDUCED:
        fsh_nv_refuse(reader, reader->at - 1, type.name);
        return operand;
    case FSH_NV_TYPE_AUTO:
        break;
    }
    return operand;
}

FshNvOperand fsh_nv_advance(FshNvTranslator *reader, FshNvOperand pointer, const FshExpr *count)
{
    if (pointer.kind == FSH_NV_IS_TUPLE)
        return fsh_nv_tuple(reader,
                            FSH_COLLECT(FshNvOperandList, reader->arena, item, pointer.items,
                                        fsh_nv_advance(reader, item, count)));
    if (pointer.kind == FSH_NV_IS_ARRAY) {
        pointer.kind = FSH_NV_IS_POINTER;
        pointer.length = 0;
    }
    bool is_movable = pointer.kind == FSH_NV_IS_POINTER || pointer.kind == FSH_NV_IS_BYTES ||
                      pointer.kind == FSH_NV_IS_ADDRESS;
    if (!is_movable || pointer.length > 0) {
        fsh_nv_fail_wanting(reader, "a pointer to elements", pointer);
        return (FshNvOperand){0};
    }
    if (fsh_is_constant(pointer.expr, 0))
        pointer.expr = count;
    else if (!fsh_is_constant(count, 0))
        pointer.expr =
            fsh_nv_scalar(reader, fsh_nv_binary(reader, FSH_OP_ADD, fsh_nv_value(pointer.expr),
                                                fsh_nv_value(count)));
    return pointer;
}

FshNvOperand fsh_nv_dereference(FshNvTranslator *reader, FshNvOperand pointer)
{
    if (pointer.kind == FSH_NV_IS_NULL && reader->dead_arms > 0)
        return fsh_nv_integer(reader, 0);
    if (pointer.kind == FSH_NV_IS_TUPLE)
        return fsh_nv_tuple(reader, FSH_COLLECT(FshNvOperandList, reader->arena, item,
                                                pointer.items, fsh_nv_dereference(reader, item)));
    FshAccess access;
    if (!fsh_nv_access(reader, pointer, &access))
        return (FshNvOperand){0};
    if (pointer.kind == FSH_NV_IS_POINTER && pointer.length > 0) {
        pointer.kind = FSH_NV_IS_ARRAY;
        return pointer;
    }
    return (FshNvOperand){.kind = FSH_NV_IS_SCALAR,
                          .expr = fsh_nv_weigh(reader, fsh_load(reader->builder, access)),
                          .is_place = !reader->error};
}

FshNvOperand fsh_nv_subscript(FshNvTranslator *reader, FshNvOperand base, FshNvOperand index)
{
    if (base.kind == FSH_NV_IS_TENSOR) {
        FshNvOperand data = base.items.items[FSH_NV_DATA];
        if (base.type->kind == FSH_NV_TYPE_HOST_SCALAR)
            return data;
        index = base.type->rank == 0
                    ? fsh_nv_integer(reader, 0)
                    : fsh_nv_value(fsh_nv_scalar_as(reader, index, reader->source->index_dtype));
        base = data;
    } else if (base.kind == FSH_NV_IS_TUPLE &&
               (base.items.count == 0 || base.items.items[0].kind == FSH_NV_IS_SCALAR)) {
        int64_t at = fsh_nv_constant(reader, index, "this subscript");
        if (at >= 0 && at < base.items.count)
            return base.items.items[at];
        fsh_nv_fail(reader, reader->at - 1,
                    "there is no entry %" PRId64 " among the %d that the launch gives", at,
                    base.items.count);
    }
    return fsh_nv_dereference(reader, fsh_nv_advance(reader, base, fsh_nv_index(reader, index)));
}

FshNvOperand fsh_nv_address_of(FshNvTranslator *reader, FshNvOperand place)
{
    if (place.is_place)
        return (FshNvOperand){.kind = FSH_NV_IS_POINTER,
                              .buffer = place.expr->access.buffer,
                              .expr = place.expr->access.index};
    if (place.kind != FSH_NV_IS_ARRAY) {
        fsh_nv_fail_wanting(reader, "an element or an array after `&`", place);
        return (FshNvOperand){0};
    }
    place.kind = FSH_NV_IS_POINTER;
    return place;
}

void fsh_nv_assign(FshNvTranslator *reader, FshNvOperand place, FshNvOperand value)
{
    if (reader->error)
        return;
    if (place.is_place && value.kind != FSH_NV_IS_TUPLE) {
        fsh_append_assign(reader->builder, reader->block, place.expr,
                          fsh_nv_scalar_as(reader, value, place.expr->dtype));
        return;
    }
    if (place.field && fsh_nv_is_constant(value)) {
        *place.field = value;
        return;
    }
    FshNvOperandList places = fsh_nv_items(reader, place);
    FshNvOperandList values = fsh_nv_items(reader, value);
    if (places.count != values.count || !FSH_ALL(item, places, item.is_place)) {
        fsh_nv_fail(reader, reader->at - 1, "fsh's kernel reader cannot make this assignment");
        return;
    }
    for (int i = 0; i < places.count; i++)
        fsh_nv_assign(reader, places.items[i],
                      fsh_nv_value(fsh_nv_scalar(reader, values.items[i])));
}

FshNvOperand fsh_nv_keep(FshNvTranslator *reader, const char *name, FshNvOperand value,
                         bool is_mutable)
{
    if (value.kind == FSH_NV_IS_TUPLE)
        return fsh_nv_tuple(reader, FSH_COLLECT(FshNvOperandList, reader->arena, item, value.items,
                                                fsh_nv_keep(reader, name, item, is_mutable)));
    if (!value.expr || reader->error)
        return value;
    is_mutable = is_mutable && value.kind == FSH_NV_IS_SCALAR;
    bool is_constant = value.expr->kind == FSH_EXPR_CONSTANT;
    if (is_mutable || !value.expr->is_stable) {
        FshNvOperand local = fsh_nv_scalar_local(reader, name, value.expr->dtype);
        fsh_nv_assign(reader, local, fsh_nv_value(value.expr));
        value.expr = local.expr;
    } else if (!is_constant || (value.kind == FSH_NV_IS_SCALAR && !reader->frame.is_runtime)) {
        /* A constant is folded, but the debugger still finds its name. */
        FshStmt *stmt = fsh_append(reader->builder, reader->block, FSH_STMT_LET);
        stmt->variable = fsh_nv_variable(reader, name, value.expr->dtype);
        stmt->value = value.expr;
        value.expr = is_constant ? value.expr : fsh_read(reader->builder, stmt->variable);
    }
    value.is_place = is_mutable && !reader->error;
    return value;
}
