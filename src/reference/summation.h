/* What the order of a reduction's additions does to its rounding error. The order is the
 * schedule's, so it sets only how far from the reference's value a result may be. */
#pragma once

#include "reference/lazy_array.h"

/* A bound on a sum of independent roundings is this many times the root of their summed squares. A
 * rounding is 0.42 of its worst case on average, so that is over nine standard deviations. */
enum { FSH_ROUNDINGS_ALLOWED = 4 };

/* For elements in no particular order, the squares of all the partial sums add up to
 * `per_square` * (the sum of the elements' squares) + `per_total` * (the square of their sum). */
typedef struct {
    double per_square;
    double per_total;
} FshSumWeights;

/* `stages` are a reduction and its rfactor stages, last first. */
FshSumWeights fsh_sum_weights(FshTensorList stages);

/* A sum, or Welford's average and M2, as the kernel's own order and dtype give it. */
typedef struct {
    int64_t count;
    double value;
    double m2;
    double squares;   /* of all the partial sums */
    double truncated; /* the sizes of those that tensor cores truncate, added up */
} FshRehearsal;

/* One element of the last stage. `operands` are the lazy arrays that the first stage reads. */
FshRehearsal fsh_rehearse(FshArena *arena, FshTensorList stages, const GPtrArray *operands,
                          const int64_t *visible);
