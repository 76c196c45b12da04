#include "nvfuser/kernel/arithmetic.h"

#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/operand.h"

/* Those that have the name of fsh's operator. The first may also end in `f`. */
static const char library_functions[] =
    "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh "
    "asinh acosh atanh erf erfc floor ceil trunc fmod pow fmin fmax atan2";
static const char other_functions[] =
    "abs reciprocal sigmoid relu gelu silu isnan isinf remainder clamp";

static const struct {
    const char *name;
    FshOperator op;
} renamed_functions[] = {
    {"nearbyint", FSH_OP_ROUND}, {"rint", FSH_OP_ROUND},  {"fabs", FSH_OP_ABS},
    {"min", FSH_OP_MINIMUM},     {"max", FSH_OP_MAXIMUM}, {"ceilDiv", FSH_OP_CEIL_DIV},
};

static const char *const cast_prefixes[] = {"__to_",     "__half2", "__bfloat2", "__float2",
                                            "__double2", "__int2",  "__bool2"};
static const char *const cast_targets[FSH_DTYPE_COUNT] = {
    [FSH_BOOL] = "bool",  [FSH_I32] = "int32",   [FSH_I64] = "int int64",
    [FSH_F16] = "half",   [FSH_BF16] = "bfloat", [FSH_F32] = "float",
    [FSH_F64] = "double", [FSH_U32] = "uint32",  [FSH_U64] = "uint uint64",
};

static FshDType promoted(FshDType dtype)
{
    return dtype == FSH_BOOL ? FSH_I32 : fsh_dtype_is_narrow(dtype) ? FSH_F32 : dtype;
}

FshDType fsh_nv_common_dtype(FshDType a, FshDType b)
{
    static const FshDType strongest_first[] = {FSH_F64, FSH_F32, FSH_U64, FSH_I64, FSH_U32};
    for (size_t i = 0; i < G_N_ELEMENTS(strongest_first); i++)
        if (promoted(a) == strongest_first[i] || promoted(b) == strongest_first[i])
            return strongest_first[i];
    return FSH_I32;
}

static FshNvOperand operate(FshNvTranslator *reader, FshOperator op, const FshNvOperand *operands,
                            int count, FshDType dtype)
{
    const FshExpr *exprs[3] = {0};
    for (int i = 0; i < count; i++)
        exprs[i] = fsh_nv_scalar_as(reader, operands[i], dtype);
    if (reader->error)
        return (FshNvOperand){0};
    bool is_test = fsh_operator_info(op)->typing == FSH_TYPING_TEST;
    return fsh_nv_value(fsh_nv_weigh(
        reader, fsh_operation(reader->builder, op, exprs, is_test ? FSH_BOOL : dtype)));
}

static void require_integers(FshNvTranslator *reader, FshDType dtype)
{
    if (fsh_dtype_is_real(dtype))
        fsh_nv_fail(reader, reader->at - 1, "this operation takes integers, not a %s",
                    fsh_dtypes[dtype].dump_name);
}

FshNvOperand fsh_nv_unary(FshNvTranslator *reader, FshOperator op, FshNvOperand operand)
{
    FshDType dtype = op == FSH_OP_NOT ? FSH_BOOL : promoted(fsh_nv_scalar(reader, operand)->dtype);
    if (op == FSH_OP_BIT_NOT)
        require_integers(reader, dtype);
    return operate(reader, op, &operand, 1, dtype);
}

/* At least one of them is not a number. */
static FshNvOperand on_pointers(FshNvTranslator *reader, FshOperator op, FshNvOperand a,
                                FshNvOperand b)
{
    if ((op == FSH_OP_EQ || op == FSH_OP_NE) && b.kind == FSH_NV_IS_NULL &&
        (a.kind == FSH_NV_IS_NULL || a.kind == FSH_NV_IS_POINTER))
        return fsh_nv_value(
            fsh_number(reader->builder, (a.kind == b.kind) == (op == FSH_OP_EQ), FSH_BOOL));
    if (op == FSH_OP_ADD && a.kind == FSH_NV_IS_SCALAR)
        return fsh_nv_advance(reader, b, fsh_nv_index(reader, a));
    if (op != FSH_OP_ADD && op != FSH_OP_SUB) {
        fsh_nv_fail_wanting(reader, "a number", a.kind == FSH_NV_IS_SCALAR ? b : a);
        return (FshNvOperand){0};
    }
    FshNvOperand count = fsh_nv_value(fsh_nv_index(reader, b));
    if (op == FSH_OP_SUB)
        count = fsh_nv_unary(reader, FSH_OP_NEG, count);
    return fsh_nv_advance(reader, a, fsh_nv_scalar(reader, count));
}

FshNvOperand fsh_nv_binary(FshNvTranslator *reader, FshOperator op, FshNvOperand a, FshNvOperand b)
{
    if (a.kind != FSH_NV_IS_SCALAR || b.kind != FSH_NV_IS_SCALAR)
        return on_pointers(reader, op, a, b);
    FshTyping typing = fsh_operator_info(op)->typing;
    FshDType left = a.expr->dtype;
    FshDType dtype = fsh_nv_common_dtype(left, b.expr->dtype);
    if (fsh_dtype_is_narrow(left) && left == b.expr->dtype &&
        (op == FSH_OP_ADD || op == FSH_OP_SUB || op == FSH_OP_MUL))
        fsh_nv_reject(reader, reader->at - 1,
                      "nvFuser's halves have no arithmetic, so the kernel does not compile; cast "
                      "to f32 before a sum or a product");
    if (typing == FSH_TYPING_LOGICAL)
        dtype = FSH_BOOL;
    else if (op == FSH_OP_BIT_OR && left == b.expr->dtype && fsh_dtype_is_real(left))
        dtype = left; /* how `cat` joins its zero-padded parts */
    else if (typing == FSH_TYPING_BITWISE || op == FSH_OP_FMOD)
        require_integers(reader, dtype);
    if (op == FSH_OP_SHIFT_LEFT || op == FSH_OP_SHIFT_RIGHT)
        dtype = promoted(left);
    return operate(reader, op, (FshNvOperand[]){a, b}, 2, dtype);
}

FshNvOperand fsh_nv_choose(FshNvTranslator *reader, const FshExpr *condition, FshNvOperand a,
                           FshNvOperand b)
{
    FshDType first = fsh_nv_scalar(reader, a)->dtype;
    FshDType second = fsh_nv_scalar(reader, b)->dtype;
    FshDType dtype = first == second ? first : fsh_nv_common_dtype(first, second);
    return fsh_nv_value(fsh_nv_weigh(reader, fsh_where(reader->builder, condition,
                                                       fsh_nv_scalar_as(reader, a, dtype),
                                                       fsh_nv_scalar_as(reader, b, dtype))));
}

static bool find_cast(const char *name, FshDType index_dtype, FshDType *dtype)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cast_prefixes); i++) {
        if (!g_str_has_prefix(name, cast_prefixes[i]))
            continue;
        const char *target = name + strlen(cast_prefixes[i]);
        for (*dtype = 0; *dtype < FSH_DTYPE_COUNT; ++*dtype)
            if (cast_targets[*dtype] && fsh_is_among(target, cast_targets[*dtype]))
                return true;
        *dtype = index_dtype;
        return strcmp(target, "index") == 0;
    }
    return false;
}

static bool find_operator(const char *name, FshOperator *op)
{
    for (size_t i = 0; i < G_N_ELEMENTS(renamed_functions); i++) {
        *op = renamed_functions[i].op;
        if (strcmp(name, renamed_functions[i].name) == 0)
            return true;
    }
    if (!fsh_is_among(name, library_functions) && !fsh_is_among(name, other_functions))
        return false;
    for (*op = 0; strcmp(name, fsh_operator_info(*op)->name) != 0;)
        ++*op;
    return true;
}

bool fsh_nv_find_scalar_function(const char *name, FshDType index_dtype,
                                 FshNvScalarFunction *function)
{
    *function = (FshNvScalarFunction){.op = FSH_OP_CAST, .has_dtype = true};
    if (find_cast(name, index_dtype, &function->dtype))
        return true;
    function->dtype = FSH_F32;
    function->has_dtype = !find_operator(name, &function->op);
    if (!function->has_dtype || !g_str_has_suffix(name, "f"))
        return !function->has_dtype;
    g_autofree char *stem = g_strndup(name, strlen(name) - 1);
    return (fsh_is_among(stem, library_functions) || fsh_is_among(stem, "nearbyint rint fabs")) &&
           find_operator(stem, &function->op);
}

static FshNvOperand apply_cast(FshNvTranslator *reader, FshDType dtype, FshNvOperand operand)
{
    if (operand.kind != FSH_NV_IS_ARRAY)
        return fsh_nv_value(fsh_nv_scalar_as(reader, operand, dtype));
    FshNvOperandList items = fsh_nv_items(reader, operand);
    return fsh_nv_tuple(reader, FSH_COLLECT(FshNvOperandList, reader->arena, item, items,
                                            fsh_nv_value(fsh_nv_scalar_as(reader, item, dtype))));
}

FshNvOperand fsh_nv_apply(FshNvTranslator *reader, FshNvScalarFunction function,
                          FshNvOperandList arguments)
{
    if (function.op == FSH_OP_CAST)
        return apply_cast(reader, function.dtype, arguments.items[0]);
    FshDType dtype = FSH_I32;
    FSH_EACH (argument, arguments)
        dtype = fsh_nv_common_dtype(dtype, fsh_nv_scalar(reader, argument)->dtype);
    FshTyping typing = fsh_operator_info(function.op)->typing;
    if (function.has_dtype)
        dtype = function.dtype;
    else if (typing == FSH_TYPING_REAL && !fsh_dtype_is_real(dtype))
        dtype = FSH_F64;
    else if (function.op == FSH_OP_RELU && !fsh_dtype_is_real(dtype))
        dtype = FSH_F32; /* nvFuser's returns a float, and so loses the low bits of an integer */
    else if (fsh_dtype_is_unsigned(dtype))
        dtype = FSH_I64;
    if (typing == FSH_TYPING_BITWISE)
        require_integers(reader, dtype);
    return operate(reader, function.op, arguments.items, arguments.count, dtype);
}
