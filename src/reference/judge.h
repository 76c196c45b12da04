/* Holds an array against a lazy array, element by element. */
#pragma once

#include "reference/lazy_array.h"

FshSample fsh_sample_lazy(const FshLazyArray *lazy, FshDType dtype);

typedef struct {
    const FshTensor *tensor;
    const FshLazyArray *expected;
    const FshArray *got;
    /* The roundings on the longest way to the tensor; a sum counts as its `per_square`. */
    double roundings;
    bool ignores_radii;
    /* Threads hold copies of an element that round differently, and `got` has one of them. */
    bool differs_by_thread;

    /* Optional: a slower and surer estimate of an element that seems wrong, and the number of
     * elements that making one reads. */
    FshEstimate (*reassess)(void *data, const int64_t *at);
    void *data;
    double reassessing_cost;
    /* Optional, with `got`'s shape: it gets the elements of `got` that are right, and the expected
     * ones in the place of the others. */
    FshLazyArray *anchored;
    const FshReferenceJob *job; /* for its threads and its Ctrl-C */
} FshJudgement;

FshComparison fsh_judge(const FshJudgement *judgement);
/* The first of those that stand worst. */
FshComparison fsh_worst_comparison(FshComparisonList comparisons);
