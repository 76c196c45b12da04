/* The value of each kind of operation, from the terms of its operands. */
#pragma once

#include "reference/summation.h"

/* Anything but a reduction. It may store some of the `operands` in place. */
FshTerm *fsh_evaluate_op(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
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
} FshReduction;

FshReduction fsh_plan_reduction(FshArena *arena, const FshOp *op);
/* `results` gets a new term for each output, even if it fails. */
bool fsh_evaluate_reduction(const FshReferenceJob *job, const FshReduction *reduction,
                            const GPtrArray *operands, FshTerm **results, GError **error);

/* One element of each output, whose radius also covers a rehearsal in the kernel's own order. */
void fsh_reassess_reduction(const FshReferenceJob *job, const FshReduction *reduction,
                            const GPtrArray *operands, const int64_t *at, FshEstimate *results);

/* A sum along axis `k` of a product whose first factor is the same all along `n`, and whose second
 * is the same all along `m`. */
typedef struct {
    const FshTerm *a;
    const FshTerm *b;
    int m;
    int n;
    int k;
    FshDType dtype;
    FshSumWeights weights;
    /* The products' shape, and the result's strides along their axes. */
    const FshTerm *result;
} FshMatmul;

/* Leaves an infinite radius wherever it meets a value that is not finite. */
bool fsh_evaluate_matmul(const FshReferenceJob *job, const FshMatmul *matmul, GError **error);
