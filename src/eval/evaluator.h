/* What the evaluator of expressions and the table of functions share. */
#pragma once

#include "ir/builder.h"
#include "lang/syntax.h"

typedef struct {
    FshBuilder builder; /* holds the first error */
    bool defines_nothing;
} FshEvaluator;

typedef enum {
    FSH_TAKES_VALUE, /* a tensor or a scalar */
    FSH_TAKES_TENSOR,
    FSH_TAKES_NAMED_TENSOR,
    FSH_TAKES_TENSORS,
    FSH_TAKES_NAMED_TENSORS, /* a list, or one */
    FSH_TAKES_SCALAR,
    FSH_TAKES_SIZE, /* an integer scalar */
    FSH_TAKES_SIZES,
    FSH_TAKES_DIM, /* a small constant */
    FSH_TAKES_DIMS,
    FSH_TAKES_FLAG,
    FSH_TAKES_FLAGS,
    FSH_TAKES_DTYPE,
} FshParameterKind;

typedef struct {
    const char *name; /* also its keyword */
    FshParameterKind kind;
    const char *fallback; /* NULL if it is required; "" if it may be left out */
} FshParameter;

/* The members for its parameter's kind are set, unless it was left out. */
typedef struct {
    FshTensor *tensor;
    const FshScalar *scalar;
    FshTensorList tensors;
    FshScalarList sizes;
    int dim;
    FshIntList dims;
    bool flag;
    FSH_LIST(bool) flags;
    FshDType dtype;
} FshArgument;

enum { FSH_MOST_PARAMETERS = 10, FSH_MOST_RESULTS = 4 };

typedef struct FshBuiltin FshBuiltin;

typedef struct {
    const FshBuiltin *function;
    FshArgument arguments[FSH_MOST_PARAMETERS];
    /* A function with one tensor for a result only returns it; the others fill these. */
    FshOperand results[FSH_MOST_RESULTS];
    int result_count;
} FshInvocation;

struct FshBuiltin {
    const char *name;
    const char *kind;
    FshTensor *(*build)(FshBuilder *builder, const FshArgument *arguments, FshInvocation *call);
    FshParameter parameters[FSH_MOST_PARAMETERS];
    const char *summary;
    const char *example; /* an expression on the inputs of fsh_list_functions */
    const char *results; /* "var, mean", if there are several */
    FshOperator op;
    bool takes_scalars; /* with only those, or as size() does, it defines no tensor */
};

/* Gives the error, if there is one, the node's position unless it has one. True if there is none.
 */
static inline bool fsh_succeeded_at(FshEvaluator *evaluator, FshPosition position)
{
    return !evaluator->builder.error || fsh_locate_error(&evaluator->builder.error, position);
}

#define fsh_reject(evaluator, node, ...)                                                           \
    (fsh_builder_fail(&(evaluator)->builder, FSH_ERROR_DEFINITION, __VA_ARGS__),                   \
     fsh_succeeded_at(evaluator, (node)->position), fsh_false())
