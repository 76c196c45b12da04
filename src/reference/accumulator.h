/* Reduces estimates, and bounds the rounding of the kernel's own reduction. */
#pragma once

#include "reference/rounding.h"
#include "reference/summation.h"

/* The radii of a sum's elements: added up, as squares, and with the signs of their elements. */
typedef struct {
    double sum;
    double squares;
    double signed_sum;
} FshRadii;

/* What is known of a sum of `count` finite elements. */
typedef struct {
    int64_t count;
    double total;
    double mass;      /* at least the sum of their magnitudes */
    double norm;      /* the root of their summed squares */
    double inherited; /* from their radii */
} FshSum;

/* `rehearsal` may be NULL. With one, the radius also covers what it met. */
FshEstimate fsh_rounded_sum(FshSum sum, FshSumWeights weights, const FshRehearsal *rehearsal,
                            FshDType dtype);

/* Set the first three members and zero the rest. */
typedef struct {
    FshOperator op;
    FshDType dtype;
    FshSumWeights weights;

    int64_t count;
    FshEstimate total; /* of all but a sum of reals */
    long double sum;
    double squares;
    FshRadii radii;
    double mass;     /* of a sum: its finite magnitudes. Of a product: the factors above 1 */
    double infinite; /* the sum of the elements that are not finite */
} FshAccumulator;

/* It may change the elements, as may fsh_add_samples(). */
void fsh_accumulate(FshAccumulator *accumulator, FshEstimates *elements, int count);
FshEstimate fsh_accumulated(const FshAccumulator *accumulator, const FshRehearsal *rehearsal);

/* Welford's average and M2. Starts as zeros. */
typedef struct {
    int64_t count;
    long double average;
    long double m2;
    double largest; /* magnitude */
    FshRadii radii;
    double m2_radius;
    bool has_nan;
} FshMoments;

void fsh_add_samples(FshMoments *moments, FshEstimates *elements, int count);
/* Adds a group of `count` elements. */
void fsh_add_moments(FshMoments *moments, FshEstimate average, FshEstimate m2, int64_t count);
/* `results` gets the average, M2 and the count. */
void fsh_finish_moments(const FshMoments *moments, FshDType dtype, FshSumWeights weights,
                        const FshRehearsal *rehearsal, FshEstimate *results);
