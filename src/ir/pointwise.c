#include "ir/pointwise.h"

enum { NO_DTYPE = -1 };

static int promote(int a, int b)
{
    return a == NO_DTYPE ? b : (int)fsh_promote_dtypes((FshDType)a, (FshDType)b);
}

/* Bool, integer or real, in rising order. */
static int category(int dtype)
{
    return dtype == NO_DTYPE ? -1 : (dtype != FSH_BOOL) + fsh_dtype_is_real((FshDType)dtype);
}

/* Tensors outweigh 0-d tensors, and those scalars, unless the lighter is of a higher category. */
FshDType fsh_common_dtype(const FshOperand *operands, int count)
{
    int by_weight[3] = {NO_DTYPE, NO_DTYPE, NO_DTYPE};
    for (int i = 0; i < count; i++) {
        int weight = operands[i].tensor ? 1 + (fsh_tensor_rank(operands[i].tensor) > 0) : 0;
        by_weight[weight] = promote(by_weight[weight], (int)fsh_operand_dtype(operands[i]));
    }
    int common = NO_DTYPE;
    for (int weight = 2; weight >= 0; weight--)
        if (category(by_weight[weight]) > category(common))
            common = by_weight[weight];
    return (FshDType)common;
}

/* What `op` means on bools, where C's operator would leave the range 0 to 1. */
static FshOperator on_bools(FshOperator op)
{
    switch (op) {
    case FSH_OP_BIT_NOT:
        return FSH_OP_NOT;
    case FSH_OP_ADD:
    case FSH_OP_MAXIMUM:
    case FSH_OP_FMAX:
    case FSH_OP_BIT_OR:
        return FSH_OP_OR;
    case FSH_OP_MUL:
    case FSH_OP_MINIMUM:
    case FSH_OP_FMIN:
    case FSH_OP_BIT_AND:
        return FSH_OP_AND;
    case FSH_OP_BIT_XOR:
        return FSH_OP_NE;
    default:
        return op;
    }
}

/* An operator, and the dtypes in which it works and answers. */
typedef struct {
    FshOperator op;
    int arity;
    FshDType working;
    FshDType result;
} Signature;

static Signature signature_of(FshOperator op, FshTyping typing, const FshOperand *operands)
{
    int arity = fsh_operator_info(op)->arity;
    int skipped = typing == FSH_TYPING_CHOICE;
    FshDType dtype = fsh_common_dtype(operands + skipped, arity - skipped);
    if (dtype == FSH_BOOL && on_bools(op) != op)
        return (Signature){on_bools(op), arity, FSH_BOOL, FSH_BOOL};

    bool has_tensor = false;
    for (int i = 0; i < arity; i++)
        has_tensor |= operands[i].tensor != NULL;
    if (typing == FSH_TYPING_LOGICAL)
        dtype = FSH_BOOL;
    else if (typing == FSH_TYPING_REAL && !fsh_dtype_is_real(dtype))
        dtype = has_tensor ? FSH_F32 : FSH_F64;
    else if (typing != FSH_TYPING_SAME && typing != FSH_TYPING_CHOICE && fsh_dtype_is_narrow(dtype))
        dtype = FSH_F32;
    else if ((typing == FSH_TYPING_ARITHMETIC || typing == FSH_TYPING_BITWISE) && dtype == FSH_BOOL)
        dtype = FSH_I64;
    return (Signature){op, arity, dtype, typing == FSH_TYPING_TEST ? FSH_BOOL : dtype};
}

static bool check_constant(FshBuilder *builder, Signature signature, const FshScalar *constant,
                           int position)
{
    FshOperator op = signature.op;
    bool divides = op == FSH_OP_DIV || op == FSH_OP_FLOOR_DIV || op == FSH_OP_CEIL_DIV ||
                   op == FSH_OP_FMOD || op == FSH_OP_REMAINDER;
    int64_t value = constant->value.integer;
    if (fsh_dtype_is_real(signature.working) || signature.working == FSH_BOOL)
        return true;
    if (divides && position == 1 && value == 0)
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION, "integers cannot be divided by zero");
    else if (signature.working == FSH_I32 && (value < INT32_MIN || value > INT32_MAX))
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "%s does not fit in i32; cast the tensor to i64 first",
                         fsh_describe_size(builder, constant));
    return !builder->error;
}

static FshOperand convert(FshBuilder *builder, Signature signature, FshOperand operand,
                          int position)
{
    bool is_condition = signature.op == FSH_OP_WHERE && position == 0;
    FshDType dtype = is_condition ? FSH_BOOL : signature.working;
    if (operand.tensor)
        return fsh_tensor_operand(fsh_build_as(builder, operand.tensor, dtype));
    g_assert(operand.scalar);
    if (!is_condition && operand.scalar->is_constant &&
        !check_constant(builder, signature, operand.scalar, position))
        return (FshOperand){0};
    return fsh_scalar_operand(fsh_scalar_cast(builder->fusion->scalars, operand.scalar, dtype));
}

static void refuse_shapes(FshBuilder *builder, const FshOperand *operands, int count,
                          const FshAxis *joined, const FshAxis *axis)
{
    FshTextList subjects = {0};
    for (int i = 0; i < count; i++)
        if (operands[i].tensor)
            FSH_PUSH(builder->scratch, subjects, fsh_describe_tensor(builder, operands[i].tensor));
    const FshScalar *a = fsh_axis_full_extent(joined);
    const FshScalar *b = fsh_axis_full_extent(axis);
    fsh_builder_fail(
        builder, FSH_ERROR_DEFINITION, "the shapes of %s do not match: %s against %s; %s",
        fsh_join(builder->scratch, subjects, " and "), fsh_describe_size(builder, a),
        fsh_describe_size(builder, b),
        fsh_size(a) == 1 || fsh_size(b) == 1
            ? "only a broadcast axis stretches, so write that size as a literal 1"
            : "shapes line up from the last axis, and broadcast() adds axes elsewhere");
}

/* `given` are the operands as the user wrote them, and `ready` have one dtype and one rank. */
static FshTensor *emit(FshBuilder *builder, Signature signature, const FshOperand *given,
                       FshOperand *ready, int rank)
{
    FshTensor *output = fsh_tensor_new(builder->fusion, signature.result);
    for (int dim = 0; dim < rank; dim++)
        fsh_push_broadcast(builder, output);
    for (int i = 0; i < signature.arity; i++) {
        if (!ready[i].tensor)
            continue;
        int dim = 0;
        FSH_EACH (axis, ready[i].tensor->logical) {
            if (axis->kind == FSH_AXIS_REDUCTION)
                continue;
            FshAxis *joined = output->logical.items[dim++];
            if (!fsh_join_axis(builder, joined, axis)) {
                refuse_shapes(builder, given, signature.arity, joined, axis);
                return NULL;
            }
        }
    }
    return fsh_emit_op(builder, (FshOp){.kind = FSH_POINTWISE, .op = signature.op}, ready,
                       signature.arity, output);
}

static FshOperand apply(FshBuilder *builder, FshOperator op, FshTyping typing,
                        const FshOperand *operands)
{
    if (builder->error)
        return (FshOperand){0};
    Signature signature = signature_of(op, typing, operands);
    if (typing == FSH_TYPING_BITWISE && fsh_dtype_is_real(signature.working)) {
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "%s takes integers or bools; compare or cast real values first",
                         fsh_operator_info(op)->name);
        return (FshOperand){0};
    }

    FshOperand ready[3] = {0};
    int rank = -1;
    for (int i = 0; i < signature.arity; i++) {
        ready[i] = convert(builder, signature, operands[i], i);
        if (ready[i].tensor)
            rank = MAX(rank, fsh_tensor_rank(ready[i].tensor));
    }
    for (int i = 0; i < signature.arity; i++)
        ready[i].tensor = fsh_build_raised(builder, ready[i].tensor, rank);
    if (builder->error)
        return (FshOperand){0};
    if (rank >= 0)
        return fsh_tensor_operand(emit(builder, signature, operands, ready, rank));
    const FshScalar *scalars[3] = {ready[0].scalar, ready[1].scalar, ready[2].scalar};
    return fsh_scalar_operand(
        fsh_scalar_apply(builder->fusion->scalars, signature.op, scalars, signature.result));
}

FshOperand fsh_build_pointwise(FshBuilder *builder, FshOperator op, const FshOperand *operands)
{
    return apply(builder, op, op == FSH_OP_DIV ? FSH_TYPING_REAL : fsh_operator_info(op)->typing,
                 operands);
}

FshOperand fsh_build_trunc_div(FshBuilder *builder, const FshOperand *operands)
{
    return apply(builder, FSH_OP_DIV, FSH_TYPING_ARITHMETIC, operands);
}

FshTensor *fsh_build_unary(FshBuilder *builder, FshOperator op, FshTensor *tensor)
{
    return fsh_build_pointwise(builder, op, (FshOperand[3]){{.tensor = tensor}}).tensor;
}

FshTensor *fsh_build_binary(FshBuilder *builder, FshOperator op, FshTensor *a, FshTensor *b)
{
    return fsh_build_pointwise(builder, op, (FshOperand[3]){{.tensor = a}, {.tensor = b}}).tensor;
}

FshTensor *fsh_build_with_scalar(FshBuilder *builder, FshOperator op, FshTensor *a,
                                 const FshScalar *b)
{
    return fsh_build_pointwise(builder, op, (FshOperand[3]){{.tensor = a}, {.scalar = b}}).tensor;
}

FshTensor *fsh_build_cast(FshBuilder *builder, FshTensor *tensor, FshDType dtype)
{
    if (!tensor)
        return NULL;
    Signature signature = {tensor->dtype == dtype ? FSH_OP_SET : FSH_OP_CAST, 1, tensor->dtype,
                           dtype};
    FshOperand operand = fsh_tensor_operand(tensor);
    return emit(builder, signature, &operand, &operand, fsh_tensor_rank(tensor));
}

FshTensor *fsh_build_as(FshBuilder *builder, FshTensor *tensor, FshDType dtype)
{
    return tensor && tensor->dtype == dtype ? tensor : fsh_build_cast(builder, tensor, dtype);
}

FshTensor *fsh_build_segment_set(FshBuilder *builder, FshTensor *tensor)
{
    FshTensor *copy = fsh_build_unary(builder, FSH_OP_SET, tensor);
    if (copy)
        copy->definition->copy_kind = FSH_COPY_SEGMENT_SET;
    return copy;
}

FshTensor *fsh_build_widened(FshBuilder *builder, FshTensor *tensor)
{
    return tensor ? fsh_build_as(builder, tensor, fsh_working_dtype(tensor->dtype)) : NULL;
}
