/* Seeded values for the inputs that the user has not loaded. */
#pragma once

#include "base/array.h"
#include "ir/fusion.h"

/* What an input's uses ask of its values, so that a run tests more than NaNs and refusals. */
typedef struct {
    bool is_positive;    /* it reaches a logarithm, a root or an integer divisor */
    bool is_within_one;  /* it reaches asin, acos or atanh */
    bool is_above_one;   /* it reaches acosh */
    int64_t index_limit; /* it is an index below this; or 0 */
} FshInputNeeds;

/* By tensor id. */
const FshInputNeeds *fsh_input_needs(FshArena *arena, const FshFusion *fusion);

typedef struct {
    double least;
    double limit; /* which no value reaches, but by rounding */
} FshDrawRange;

/* Range 0 is the usual one for such needs. The others are tried in turn where that leaves an output
 * infinite or NaN. They differ only for reals. */
enum { FSH_DRAW_RANGE_COUNT = 10 };
FshDrawRange fsh_draw_range(FshDType dtype, FshInputNeeds needs, int number);

/* Depends on the input's name, not on its position, so it outlives the removal of other inputs. */
FshArray *fsh_random_input(const FshTensor *input, FshDrawRange range, uint64_t seed,
                           GError **error);

/* The same values, and those that `input` gives, one element at a time. */
typedef struct {
    const FshTensor *input;
    FshArray outline; /* without data */
    FshDrawRange range;
    int64_t stream;
    bool is_expanded;
} FshInputDraw;

/* NULL for an input whose elements depend on each other, or are listed. */
const FshInputDraw *fsh_input_draw(FshArena *arena, const FshTensor *input, FshDrawRange range,
                                   uint64_t seed);
FshValue fsh_drawn_element(const FshInputDraw *draw, int64_t element);

/* The element of a row-major `array` that shares element `at`'s place in the input's memory. They
 * differ only along expanded axes. */
int64_t fsh_unexpanded_element(const FshTensor *input, const FshArray *array, int64_t at);
bool fsh_has_expanded_axis(const FshTensor *input);
