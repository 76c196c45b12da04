/* The value of each kind of operation, from the lazy arrays of its operands. */
#pragma once

#include "reference/summation.h"

/* Anything but a reduction. It may store some of the `operands` in place. */
FshLazyArray *fsh_evaluate_op(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                              GError **error);

/* A reduction, taken back through the stages that rfactor split from it. */
typedef struct {
    const FshOp *op;
    const FshOp *first_stage; /* whose operands it reduces; perhaps `op` */
    /* For each visible axis of the result, its position among the first stage's root axes. NULL if
     * `op` is itself an rfactor stage, whose result is indexed through its transforms. */
    int *kept;
    FshTensorList stages; /* the first output of each, from `op` back to `first_stage` */
    FshSumWeights weights;
} FshReductionStages;

/* A sum along axis `k` of a product whose first factor is the same all along `n`, and whose second
 * is the same all along `m`. */
typedef struct {
    const FshLazyArray *a;
    const FshLazyArray *b;
    int m;
    int n;
    int k;
    FshDType dtype;
    FshSumWeights weights;
    /* The products' shape, and the result's strides along their axes. */
    const FshLazyArray *result;
} FshMatmul;
