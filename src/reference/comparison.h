/* How a tensor's values stand beside the reference's, and the verdict on a whole run. */
#pragma once

#include "base/limits.h"
#include "ir/tensor.h"
#include "reference/estimate.h"

/* Of one element, from best to worst. */
typedef enum {
    FSH_CLOSE,    /* within its radius, and about as near as its dtype and its sums allow */
    FSH_ADMITTED, /* within its radius only */
    FSH_UNJUDGED, /* within a radius that is as large as the tensor's values */
    FSH_WRONG,
} FshStanding;

typedef struct {
    const FshTensor *tensor;
    int64_t count;
    int64_t counts[FSH_WRONG + 1]; /* by standing */
    int64_t not_finite;            /* elements that are NaN or infinite, as they should be */
    double largest_error;
    /* The first of the elements that stand worst. */
    FshStanding worst;
    int rank;
    int64_t coordinates[FSH_MAX_RANK];
    FshValue got;
    FshEstimate expected;
} FshComparison;
typedef FSH_LIST(FshComparison) FshComparisonList;

/* What some elements spread over a tensor say of all. */
typedef struct {
    double typical; /* magnitude */
    double nan_share;
    double infinite_share;
} FshSample;

typedef enum {
    FSH_MATCHES,
    FSH_MISMATCH,
    /* The rest are inconclusive. */
    FSH_BOUNDS_TOO_WIDE,
    FSH_NOT_FINITE,   /* most of an output, from inputs that fsh chose */
    FSH_NOT_REPEATED, /* the run with probes gave other outputs */
    FSH_NOT_OBSERVED, /* the run with probes could not be made */
} FshVerdictKind;

typedef struct {
    FshVerdictKind outcome;
    FshComparisonList outputs; /* each beside the reference's value from the inputs alone */
    bool is_by_operation;      /* that did not settle it */
    /* Unless it matches, the tensor that decides it; beside its own operands if it is wrong or
     * unjudged. */
    FshComparison culprit;
    const char *obstacle; /* the error that FSH_NOT_OBSERVED met */
} FshVerdict;
