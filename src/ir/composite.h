/* Calls that are one operation in nvFuser, which takes a path of its own for each. fsh computes
 * them from simpler operations, and each of those points to the call, so that it can be written
 * again as it was made. */
#pragma once

#include "ir/ops.h"

/* With their arguments, in order. */
typedef enum {
    FSH_COMPOSITE_MATMUL,    /* a, b */
    FSH_COMPOSITE_LINEAR,    /* x, weight, bias */
    FSH_COMPOSITE_EMBEDDING, /* indices, table */
    FSH_COMPOSITE_GATHER,    /* table, indices; along `dim` */
    FSH_COMPOSITE_SELECT,    /* table, index; along `dim` */
    FSH_COMPOSITE_UNIFORM,   /* low, high, seed */
    FSH_COMPOSITE_NORMAL,    /* mean, deviation, seed */
    FSH_COMPOSITE_ATTENTION, /* query, key, value, bias, mask, is_causal, scale */
    /* gradient, query, key, value, output, logsumexp, seed, offset, is_causal, scale */
    FSH_COMPOSITE_ATTENTION_BACKWARD,
} FshCompositeKind;

enum { FSH_MOST_COMPOSITE_ARGUMENTS = 10, FSH_MOST_COMPOSITE_RESULTS = 4 };

struct FshComposite {
    FshCompositeKind kind;
    FshOperand arguments[FSH_MOST_COMPOSITE_ARGUMENTS]; /* empty where one was left out */
    int dim;
    FshTensor *results[FSH_MOST_COMPOSITE_RESULTS];
    int first_op; /* its operations have the ids from this up to `end_op` */
    int end_op;
};

static inline FshComposite fsh_begin_composite(const FshBuilder *builder, FshComposite call)
{
    call.first_op = builder->fusion->ops.count;
    return call;
}

/* Records the call on the operations that were made since it began, in place of any call that it
 * made in turn. `result` is its first result, and is yielded. */
FshTensor *fsh_end_composite(FshBuilder *builder, FshComposite call, FshTensor *result);

bool fsh_is_composite_result(const FshComposite *call, const FshTensor *tensor);
