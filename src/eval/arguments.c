#include "eval/arguments.h"

#include "base/limits.h"
#include "base/word.h"
#include "eval/expression.h"
#include "eval/functions.h"

static const char *const expectations[] = {
    [FSH_TAKES_VALUE] = "a tensor or a scalar",
    [FSH_TAKES_TENSOR] = "a tensor",
    [FSH_TAKES_NAMED_TENSOR] = "the name of a tensor",
    [FSH_TAKES_TENSORS] = "a list of tensors, such as [A, B]",
    [FSH_TAKES_NAMED_TENSORS] = "the name of a tensor, or a list of them",
    [FSH_TAKES_SCALAR] = "a number or a scalar",
    [FSH_TAKES_SIZE] = "a whole number or an integer scalar",
    [FSH_TAKES_SIZES] = "a list of whole numbers or integer scalars, such as [4, N // 2]",
    [FSH_TAKES_DIM] = "an axis number, such as 0 or -1",
    [FSH_TAKES_DIMS] = "a list of axis numbers, such as [0, -1]",
    [FSH_TAKES_FLAG] = "true or false",
    [FSH_TAKES_FLAGS] = "a list of true and false",
    [FSH_TAKES_DTYPE] = "a dtype: f32, f64, f16, bf16, i32, i64 or bool",
};

/* The kind of a list's items, or `kind` itself if that is no list. */
static FshParameterKind item_kind(FshParameterKind kind)
{
    switch (kind) {
    case FSH_TAKES_TENSORS:
        return FSH_TAKES_TENSOR;
    case FSH_TAKES_NAMED_TENSORS:
        return FSH_TAKES_NAMED_TENSOR;
    case FSH_TAKES_SIZES:
        return FSH_TAKES_SIZE;
    case FSH_TAKES_DIMS:
        return FSH_TAKES_DIM;
    case FSH_TAKES_FLAGS:
        return FSH_TAKES_FLAG;
    default:
        return kind;
    }
}

static bool read_scalar(FshScalarPool *scalars, FshParameterKind kind, FshArgument *argument)
{
    const FshScalar *scalar = argument->scalar;
    if (!scalar || kind == FSH_TAKES_SCALAR)
        return scalar != NULL;
    FshValue value = scalar->value;
    if (fsh_dtype_is_real(value.dtype) || (value.dtype == FSH_BOOL && kind != FSH_TAKES_FLAG))
        return false;
    if (kind == FSH_TAKES_SIZE) {
        argument->scalar = fsh_scalar_cast(scalars, scalar, FSH_I64);
        return true;
    }
    if (!scalar->is_constant || scalar->overflows || value.integer < -FSH_MAX_TENSORS ||
        value.integer > FSH_MAX_TENSORS)
        return false;
    argument->dim = (int)value.integer;
    argument->flag = value.integer == 1;
    return kind == FSH_TAKES_DIM || value.integer == 0 || value.integer == 1;
}

/* False if the node is not of that kind, perhaps without an error. */
static bool read_item(FshEvaluator *evaluator, const FshNode *node, FshParameterKind kind,
                      FshArgument *argument)
{
    if (kind == FSH_TAKES_DTYPE)
        return node->kind == FSH_NODE_NAME && fsh_dtype_parse(node->name, &argument->dtype);
    if (node->kind == FSH_NODE_LIST ||
        (kind == FSH_TAKES_NAMED_TENSOR && node->kind != FSH_NODE_NAME))
        return false;
    FshOperand value = fsh_evaluate(evaluator, node);
    argument->tensor = value.tensor;
    argument->scalar = value.scalar;
    if (kind == FSH_TAKES_VALUE)
        return value.tensor || value.scalar;
    if (kind == FSH_TAKES_TENSOR || kind == FSH_TAKES_NAMED_TENSOR)
        return value.tensor != NULL;
    return read_scalar(evaluator->builder.fusion->scalars, kind, argument);
}

/* The node at fault, or NULL. */
static const FshNode *read_argument(FshEvaluator *evaluator, const FshNode *node,
                                    FshParameterKind kind, FshArgument *argument)
{
    if (item_kind(kind) == kind)
        return read_item(evaluator, node, kind, argument) ? NULL : node;
    bool may_be_alone = kind == FSH_TAKES_DIMS || kind == FSH_TAKES_NAMED_TENSORS;
    if (node->kind != FSH_NODE_LIST && !may_be_alone)
        return node;

    FshArena *arena = evaluator->builder.scratch;
    FshNodeList nodes = node->kind == FSH_NODE_LIST ? node->children : (FshNodeList){&node, 1, 1};
    FSH_EACH (child, nodes) {
        FshArgument item = {0};
        if (!read_item(evaluator, child, item_kind(kind), &item))
            return child;
        if (item.tensor)
            FSH_PUSH(arena, argument->tensors, item.tensor);
        else if (kind == FSH_TAKES_SIZES)
            FSH_PUSH(arena, argument->sizes, item.scalar);
        else if (kind == FSH_TAKES_DIMS)
            FSH_PUSH(arena, argument->dims, item.dim);
        else
            FSH_PUSH(arena, argument->flags, item.flag);
    }
    /* Two widths for each axis of a pad make the longest list that is not of tensors. */
    if (!argument->tensors.count && nodes.count > 2 * FSH_MAX_RANK) {
        fsh_builder_fail(&evaluator->builder, FSH_ERROR_LIMIT,
                         "a tensor can have at most %d axes, and this list has %d entries",
                         FSH_MAX_RANK, nodes.count);
        return node;
    }
    return NULL;
}

bool fsh_evaluate_argument(FshEvaluator *evaluator, const FshNode *node, FshParameterKind kind,
                           const char *subject, FshArgument *argument)
{
    const FshNode *fault = read_argument(evaluator, node, kind, argument);
    return !fault || fsh_reject(evaluator, fault, "%s must be %s", subject, expectations[kind]);
}

G_GNUC_PRINTF(4, 5)
static bool refuse_call(FshEvaluator *evaluator, const FshNode *node, const FshBuiltin *function,
                        const char *format, ...)
{
    FSH_FORMATTED(cause, format);
    return fsh_reject(evaluator, node, "%s; usage: %s", cause,
                      fsh_builtin_signature(evaluator->builder.scratch, function));
}

static int find_parameter(const FshBuiltin *function, const char *keyword)
{
    for (int i = 0; i < FSH_MOST_PARAMETERS && function->parameters[i].name; i++)
        if (fsh_same_word(function->parameters[i].name, keyword))
            return i;
    return -1;
}

/* Finds each parameter's node among the call's. */
static bool match_arguments(FshEvaluator *evaluator, const FshNode *node,
                            const FshBuiltin *function, const FshNode **given)
{
    bool has_keyword = false;
    for (int i = 0; i < node->children.count; i++) {
        const FshNode *child = node->children.items[i];
        bool is_keyword = child->kind == FSH_NODE_KEYWORD;
        int at = is_keyword ? find_parameter(function, child->name) : i;
        if (at < 0)
            return refuse_call(evaluator, child, function, "there is no keyword '%s'", child->name);
        if (at >= FSH_MOST_PARAMETERS || !function->parameters[at].name)
            return refuse_call(evaluator, child, function, "too many arguments for %s", node->name);
        if (has_keyword && !is_keyword)
            return refuse_call(evaluator, child, function, "keywords come last in %s", node->name);
        if (given[at])
            return refuse_call(evaluator, child, function, "%s is given twice", child->name);
        has_keyword |= is_keyword;
        given[at] = is_keyword ? child->children.items[0] : child;
    }
    return true;
}

bool fsh_evaluate_arguments(FshEvaluator *evaluator, const FshNode *node, FshInvocation *call)
{
    const FshBuiltin *function = call->function;
    FshArena *arena = evaluator->builder.scratch;
    const FshNode *given[FSH_MOST_PARAMETERS] = {0};
    if (!match_arguments(evaluator, node, function, given))
        return false;

    for (int i = 0; i < FSH_MOST_PARAMETERS && function->parameters[i].name; i++) {
        const FshParameter *parameter = &function->parameters[i];
        if (!given[i] && !parameter->fallback)
            return refuse_call(evaluator, node, function, "%s is missing", parameter->name);
        if (!given[i] && !*parameter->fallback)
            continue;
        const FshNode *argument =
            given[i] ? given[i]
                     : fsh_parse_expression(arena, parameter->fallback, node->position, NULL);
        const FshNode *fault =
            read_argument(evaluator, argument, parameter->kind, &call->arguments[i]);
        if (fault)
            return refuse_call(evaluator, fault, function, "%s must be %s", parameter->name,
                               expectations[parameter->kind]);
    }
    return true;
}
