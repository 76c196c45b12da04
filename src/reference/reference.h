/* Evaluates the definition alone, in float64: what every run is compared with. */
#pragma once

#include "base/array.h"
#include "base/progress.h"
#include "ir/fusion.h"
#include "reference/comparison.h"
#include "reference/random_inputs.h"

typedef struct FshReference FshReference;

typedef enum {
    FSH_WHOLE_TENSORS,
    FSH_SINGLE_ELEMENTS,    /* each when it is asked for, on one thread */
    FSH_REHEARSED_ELEMENTS, /* likewise, and each sum's radius covers a rehearsal */
} FshReferenceExtent;

typedef struct {
    const FshFusion *fusion;
    /* By tensor id, each of its input's shape and dtype. They must outlive the reference. */
    const FshArray *const *inputs;
    int threads; /* 0 for every core */
    const FshProgress *progress;
    /* Optional, by tensor id: the values that the kernels had. Each such tensor is judged from its
     * operands, and its consumers then read its right elements in place of the reference's own. An
     * array may have size 1 along a broadcast axis. In any but an output's, an element whose bytes
     * are all FSH_UNSEEN_BYTE is not known. */
    const FshArray *const *observed;
    bool has_fast_math;
    FshReferenceExtent extent;
    /* By tensor id, for the inputs that have no array. Not for whole tensors. */
    const FshInputDraw *const *draws;
} FshReferenceJob;

enum { FSH_UNSEEN_BYTE = 0xff };

/* Keeps the `wanted` tensors, which are live, and frees the others as it goes. */
FshReference *fsh_reference_new(const FshReferenceJob *job, FshTensorList wanted, GError **error);
void fsh_reference_free(FshReference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshReference, fsh_reference_free)

/* `coordinates` has one entry for each visible axis, within fsh_tensor_shape. */
FshEstimate fsh_reference_element(const FshReference *reference, const FshTensor *tensor,
                                  const int64_t *coordinates);
/* The whole tensor, rounded to its dtype. */
FshArray *fsh_reference_array(const FshReference *reference, const FshTensor *tensor,
                              GError **error);

FshSample fsh_reference_sample(const FshReference *reference, const FshTensor *tensor);

FshComparison fsh_reference_compare(const FshReference *reference, const FshTensor *tensor,
                                    const FshArray *got);
/* For values that no probes can explain. One that seems wrong is judged again with every sum behind
 * it rehearsed. With `elements`, `got` lists just those row-major elements of the tensor. */
FshComparison fsh_reference_compare_alone(const FshReference *reference, const FshTensor *tensor,
                                          const FshArray *got, const int64_t *elements);
/* By closeness alone, as if every radius were infinite. */
FshComparison fsh_reference_compare_loosely(const FshReference *reference, const FshTensor *tensor,
                                            const FshArray *got);
/* One for each observed tensor, producers first. The list belongs to the reference. */
FshComparisonList fsh_reference_judgements(const FshReference *reference);

/* The tensors that round, and so are worth observing: all but the outputs, the stages of an
 * rfactor, and those larger than any input, output or reduction, such as the products of a matmul.
 */
FshTensorList fsh_tensors_to_observe(FshArena *arena, const FshFusion *fusion);
