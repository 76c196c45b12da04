#include "inspect/operation.h"

#include "base/word.h"
#include "inspect/cuda_syntax.h"
#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/expression.h"

static const struct {
    const char *symbol;
    int arity;
    FshOperator op;
} own_signs[] = {
    {"-", 1, FSH_OP_NEG},  {"not", 1, FSH_OP_NOT}, {"~", 1, FSH_OP_BIT_NOT},
    {"**", 2, FSH_OP_POW}, {"and", 2, FSH_OP_AND}, {"or", 2, FSH_OP_OR},
};

/* fsh's own name, perhaps as the CUDA has it where the C library took that: abs_i32. */
static bool find_named(const char *name, FshOperator *op)
{
    const char *ending = strrchr(name, '_');
    FshDType dtype;
    g_autofree char *stem = ending && fsh_dtype_parse(ending + 1, &dtype)
                                ? g_strndup(name, ending - name)
                                : g_strdup(name);
    for (*op = FSH_OP_NEG; *op < FSH_OPERATOR_COUNT; ++*op)
        if (fsh_same_word(fsh_operator_info(*op)->name, stem))
            return true;
    return false;
}

static bool find_function(const FshNode *node, FshDType index_dtype, FshNvScalarFunction *function)
{
    *function = (FshNvScalarFunction){.op = FSH_OP_CAST};
    if (node->kind == FSH_NODE_CALL)
        return (function->has_dtype = fsh_find_cast(node->name, index_dtype, &function->dtype)) ||
               find_named(node->name, &function->op) ||
               fsh_nv_find_scalar_function(node->name, index_dtype, function);
    for (size_t i = 0; i < G_N_ELEMENTS(own_signs); i++) {
        function->op = own_signs[i].op;
        if (own_signs[i].arity == node->children.count &&
            g_str_equal(own_signs[i].symbol, node->name))
            return true;
    }
    return fsh_nv_find_sign(node->name, &function->op);
}

static bool find_operation(const FshNode *node, FshDType index_dtype, FshNvScalarFunction *function,
                           GError **error)
{
    return (find_function(node, index_dtype, function) &&
            fsh_operator_info(function->op)->arity == node->children.count) ||
           fsh_fail_at(error, node->position, FSH_ERROR_USAGE,
                       "the debugger has no '%s' of %d operands; it has C's operators and casts, "
                       "`and`, `or`, `not` and the element-wise functions",
                       node->name, node->children.count);
}

bool fsh_check_operation(const FshNode *node, GError **error)
{
    return find_operation(node, FSH_I32, &(FshNvScalarFunction){0}, error);
}

static FshDType working_dtype(FshNvScalarFunction function, const FshValue *operands, int count)
{
    FshOperator op = function.op;
    FshTyping typing = fsh_operator_info(op)->typing;
    FshDType dtype = fsh_nv_common_dtype(operands[0].dtype, FSH_I32);
    for (int i = 1; i < count && op != FSH_OP_SHIFT_LEFT && op != FSH_OP_SHIFT_RIGHT; i++)
        dtype = fsh_nv_common_dtype(dtype, operands[i].dtype);
    if (function.has_dtype || typing == FSH_TYPING_LOGICAL)
        return function.has_dtype ? function.dtype : FSH_BOOL;
    if (typing == FSH_TYPING_REAL && !fsh_dtype_is_real(dtype))
        return FSH_F64;
    return fsh_dtype_is_unsigned(dtype) && !fsh_unsigned_spelling(op) ? FSH_I64 : dtype;
}

/* The simulator's exp and tanh may differ from libm's in the last bit, so it is asked. */
static FshValue apply(const FshInspector *inspector, FshOperator op, const FshValue *operands,
                      FshDType dtype)
{
    if (!inspector->viewpoint.point)
        return fsh_operator_apply(op, operands, dtype);
    FshExpr constants[3];
    FshExpr operation = {.kind = FSH_EXPR_OPERATION, .dtype = dtype, .op = op};
    for (int i = 0; i < fsh_operator_info(op)->arity; i++) {
        constants[i] =
            (FshExpr){.kind = FSH_EXPR_CONSTANT, .dtype = operands[i].dtype, .value = operands[i]};
        operation.operands[i] = &constants[i];
    }
    FshValue value;
    fsh_viewpoint_evaluate(&inspector->viewpoint, &operation, &value, &(FshFaultKind){0});
    return value;
}

static bool compute(const FshInspector *inspector, const FshNode *node,
                    FshNvScalarFunction function, FshValue *operands, FshValue *value,
                    GError **error)
{
    FshOperator op = function.op;
    FshTyping typing = fsh_operator_info(op)->typing;
    FshDType dtype = working_dtype(function, operands, node->children.count);
    if (op == FSH_OP_BIT_OR && operands[0].dtype == operands[1].dtype && fsh_dtype_is_real(dtype))
        dtype = operands[0].dtype; /* how nvFuser's `cat` joins its parts */
    else if (typing == FSH_TYPING_BITWISE && fsh_dtype_is_real(dtype))
        return fsh_fail_at(error, node->position, FSH_ERROR_USAGE, "'%s' takes integers",
                           node->name);
    /* Where C's signs would overflow an int, no kernel has them, and a person wants the number. */
    bool widens =
        dtype == FSH_I32 && node->kind == FSH_NODE_OPERATOR && typing == FSH_TYPING_ARITHMETIC;
    dtype = widens ? FSH_I64 : dtype;
    for (int i = 0; i < node->children.count; i++)
        operands[i] = fsh_value_cast(operands[i], dtype);
    *value = apply(inspector, op, operands, typing == FSH_TYPING_TEST ? FSH_BOOL : dtype);
    if (widens && value->integer == (int32_t)value->integer)
        value->dtype = FSH_I32;
    return true;
}

bool fsh_inspect_operation(const FshInspector *inspector, const FshNode *node, FshValue *value,
                           GError **error)
{
    const FshMachine *machine = inspector->viewpoint.machine;
    FshNvScalarFunction function;
    if (!find_operation(node, machine ? machine->program->index_dtype : FSH_I64, &function, error))
        return false;
    const FshNode *const *children = node->children.items;
    FshValue operands[3] = {0};
    if (!fsh_inspect_value(inspector, children[0], &operands[0], error))
        return false;
    *value = fsh_value_cast(operands[0], function.op == FSH_OP_CAST ? function.dtype : FSH_BOOL);
    if (function.op == FSH_OP_WHERE)
        return fsh_inspect_value(inspector, children[value->integer ? 1 : 2], value, error);
    if (function.op == FSH_OP_CAST || function.op == (value->integer ? FSH_OP_OR : FSH_OP_AND))
        return true;
    for (int i = 1; i < node->children.count; i++)
        if (!fsh_inspect_value(inspector, children[i], &operands[i], error))
            return false;
    return compute(inspector, node, function, operands, value, error);
}
