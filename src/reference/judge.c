/* A radius says what a right kernel could give, and through a network it grows until it says
 * nothing: ten layers of 512 multiply it by more than 500 each. So lying within it is not enough.
 * An element must also be close, which is to say that it agrees with the reference to about the
 * precision of its dtype, or else its radius must be small beside the tensor's values. */
#include "reference/judge.h"

#include <float.h>
#include <math.h>

#include "base/reals.h"
#include "ir/arithmetic.h"
#include "reference/rounding.h"

enum {
    SAMPLE_SIZE = 512,
    /* In units of one rounding, the least and the most by which a close element is off. */
    LEAST_TOLERANCE = 32,
    MOST_TOLERANCE = 2048,
    /* Elements that reassessing may read for one tensor. */
    REASSESSING_BUDGET = 1 << 25,
};

FSH_DEFINE_ORDER(compare_doubles, double, value, value)

/* Values that bf16 cannot tell apart count once, so that a mask of -1e30 is not typical. */
static double median_of_distinct(double *magnitudes, int count)
{
    qsort(magnitudes, (size_t)count, sizeof *magnitudes, compare_doubles);
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (kept == 0 || magnitudes[i] > magnitudes[kept - 1] * (1 + 0x1p-8))
            magnitudes[kept++] = magnitudes[i];
    return kept ? magnitudes[(kept - 1) / 2] : 0;
}

FshSample fsh_sample_lazy(const FshLazyArray *lazy, FshDType dtype)
{
    int64_t shape[FSH_MAX_RANK];
    int64_t count = fsh_lazy_varying_shape(lazy, shape);
    int size = (int)CLAMP(count, 0, SAMPLE_SIZE);
    FshSample sample = {0};
    double magnitudes[SAMPLE_SIZE];
    int finite = 0;
    for (int i = 0; i < size; i++) {
        int64_t at[FSH_MAX_RANK];
        int64_t drawn = count == size ? i : (int64_t)(fsh_random_draw(0, i) * (double)count);
        fsh_shape_unravel(lazy->rank, shape, MIN(drawn, count - 1), at);
        FshValue value = fsh_estimate_value(fsh_lazy_element(lazy, at), dtype);
        double magnitude = fabs(fsh_real_of(value));
        sample.nan_share += isnan(magnitude) ? 1.0 / size : 0;
        sample.infinite_share += isinf(magnitude) ? 1.0 / size : 0;
        if (isfinite(magnitude) && magnitude > 0)
            magnitudes[finite++] = magnitude;
    }
    sample.typical = median_of_distinct(magnitudes, finite);
    return sample;
}

typedef struct {
    const FshJudgement *judgement;
    FshComparison comparison;
    double typical;
    /* A close element is off by at most `tolerance` of its size, plus `least_step`. */
    double tolerance;
    double least_step;
    double budget;
    double widening; /* the most by which reassessing has multiplied a radius */
} Judge;

static void choose_tolerance(Judge *judge)
{
    FshDType dtype = judge->judgement->tensor->dtype;
    if (!fsh_dtype_is_real(dtype))
        return;
    judge->tolerance =
        fsh_precision(dtype)->unit *
        fmin(LEAST_TOLERANCE + 8 * sqrt(judge->judgement->roundings), MOST_TOLERANCE);
    judge->least_step = dtype == FSH_F64 ? DBL_MIN : FLT_MIN;
    /* A value near a tie may round to either of two halves. */
    if (fsh_dtype_is_narrow(dtype)) {
        judge->tolerance += ldexp(1, -fsh_dtypes[dtype].fraction_bits);
        judge->least_step = fmaxf(fsh_narrow_to_float(1, dtype), FLT_MIN);
    }
}

static FshStanding standing_of(const Judge *judge, FshEstimate expected, FshValue got,
                               double *error)
{
    *error = fsh_estimate_distance(expected, got);
    bool is_real = fsh_dtype_is_real(got.dtype);
    if (is_real && isinf(*error) && fsh_round_real(expected.real, got.dtype) == got.real)
        *error = 0; /* it overflows, as it should */
    if (*error == 0)
        return FSH_CLOSE;
    if (!fsh_radius_admits(expected.radius, *error))
        return FSH_WRONG;
    double size = fabs(is_real ? expected.real : (double)expected.integer) + judge->typical;
    if (isfinite(*error) && *error <= judge->tolerance * size + judge->least_step)
        return FSH_CLOSE;
    return expected.radius < size / 4 && isfinite(*error) ? FSH_ADMITTED : FSH_UNJUDGED;
}

/* One element that is surely wrong settles the verdict. Where a great many only seem so, as in a
 * product of constants, those past the budget get the widest radius that the others needed. */
static FshEstimate reassessed(Judge *judge, FshEstimate expected, const int64_t *at)
{
    const FshJudgement *judgement = judge->judgement;
    FshEstimate widened = {.real = expected.real, expected.radius * judge->widening};
    if (judge->comparison.worst == FSH_WRONG || (judge->budget < 0 && expected.radius > 0 &&
                                                 !fsh_dtype_is_narrow(judgement->tensor->dtype)))
        return widened;
    judge->budget -= judgement->reassessing_cost;
    FshEstimate sure = judgement->reassess(judgement->data, at);
    if (isfinite(sure.radius / expected.radius))
        judge->widening = fmax(judge->widening, sure.radius / expected.radius);
    return sure;
}

/* What a consumer may have read, given that the probe saw `got`. */
static FshEstimate anchor(const FshJudgement *judgement, FshEstimate expected, FshValue got)
{
    FshEstimate anchored = fsh_exact_estimate(got);
    const FshOp *op = judgement->tensor->definition;
    if (!fsh_dtype_is_real(got.dtype) || !isfinite(got.real))
        return judgement->differs_by_thread ? expected : anchored;
    if (judgement->differs_by_thread)
        anchored.radius = expected.radius + fsh_estimate_distance(expected, got);
    /* A product, or the last one in a math function, may be fused into a sum unrounded. */
    else if (op->kind == FSH_POINTWISE && op->op != FSH_OP_ADD && op->op != FSH_OP_SUB &&
             op->op != FSH_OP_CAST && !fsh_dtype_is_narrow(got.dtype))
        anchored.radius = fsh_precision(got.dtype)->unit * fabs(got.real) +
                          (got.real != 0 ? fsh_precision(got.dtype)->tiny : 0);
    return anchored;
}

static bool is_unseen(const FshJudgement *judgement, int64_t at, FshValue got)
{
    if (judgement->tensor->is_output || !isnan(got.real))
        return false;
    int bytes = fsh_dtype_bytes(got.dtype);
    const uint8_t *element = (const uint8_t *)judgement->got->data + at * bytes;
    for (int i = 0; i < bytes; i++)
        if (element[i] != FSH_UNSEEN_BYTE)
            return false;
    return true;
}

/* Returns what consumers should read. */
static FshEstimate judge_element(Judge *judge, int64_t at, FshEstimate expected)
{
    const FshJudgement *judgement = judge->judgement;
    const FshArray *array = judgement->got;
    FshComparison *comparison = &judge->comparison;
    FshValue got = fsh_array_get(array, at);
    if (fsh_dtype_is_real(got.dtype) && is_unseen(judgement, at, got))
        return expected;
    if (judgement->ignores_radii)
        expected.radius = INFINITY;
    double error;
    FshStanding standing = standing_of(judge, expected, got, &error);
    if (standing == FSH_WRONG && judgement->reassess) {
        int64_t coordinates[FSH_MAX_RANK];
        fsh_shape_unravel(array->rank, array->shape, at, coordinates);
        expected = reassessed(judge, expected, coordinates);
        standing = standing_of(judge, expected, got, &error);
    }
    comparison->counts[standing]++;
    comparison->not_finite += standing == FSH_CLOSE && !isfinite(fsh_real_of(got));
    comparison->largest_error = MAX(comparison->largest_error, error);
    if (standing > comparison->worst) {
        comparison->worst = standing;
        fsh_shape_unravel(array->rank, array->shape, at, comparison->coordinates);
        comparison->got = got;
        comparison->expected = expected;
    }
    return !judgement->anchored || standing == FSH_WRONG ? expected
                                                         : anchor(judgement, expected, got);
}

/* A first look, on every core, that settles each run whose elements are all close. */
typedef struct {
    const Judge *judge;
    FshRuns runs;
    bool *is_close; /* by run */
    _Atomic double *largest_error;
} Skim;

/* The largest error of a run, or infinity unless standing_of() finds each element close and finite.
 */
FSH_VECTORISED static double error_if_close(const Judge *judge, const FshEstimates *expected,
                                            const double *got, int count)
{
    const double slack = judge->judgement->ignores_radii ? INFINITY : 0;
    const double tolerance = judge->tolerance;
    const double typical = judge->typical;
    const double least_step = judge->least_step;
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < count; i++) {
        double real = expected->real[i];
        double error = fabs(real - got[i]);
        error = fsh_radius_admits(expected->radius[i] + slack, error) ? error : INFINITY;
        error = error <= tolerance * (fabs(real) + typical) + least_step ? error : INFINITY;
        largest = error > largest ? error : largest;
    }
    return largest;
}

/* Goes down a band of rows before it goes along them, so that a transposed operand stays in the
 * cache. */
static int64_t banded(const FshRuns *runs, int64_t turn)
{
    enum { BAND = 32 };
    int64_t width = runs->shape[runs->axis];
    int64_t within = turn % (BAND * width);
    int64_t first = turn - within;
    return first + BAND * width > runs->count ? turn
                                              : first + within % BAND * width + within / BAND;
}

static void skim_run(const void *data, int64_t turn)
{
    const Skim *skim = data;
    int64_t index = banded(&skim->runs, turn);
    const FshJudgement *judgement = skim->judge->judgement;
    const FshArray *array = judgement->got;
    FshRun run;
    FshEstimates expected;
    double got[FSH_RUN_LENGTH];
    fsh_runs_get(&skim->runs, index, &run);
    fsh_lazy_read(judgement->expected, &run, &expected);
    int64_t at = 0;
    for (int axis = 0; axis < array->rank; axis++)
        at = at * array->shape[axis] + run.at[axis];
    fsh_load_reals(array->dtype, (const char *)array->data + at * fsh_dtype_bytes(array->dtype), 1,
                   run.count, got);
    double error = error_if_close(skim->judge, &expected, got, run.count);
    if (isinf(error))
        return;
    skim->is_close[index] = true;
    double known = atomic_load_explicit(skim->largest_error, memory_order_relaxed);
    while (error > known && !atomic_compare_exchange_weak(skim->largest_error, &known, error))
        continue;
}

FshComparison fsh_judge(const FshJudgement *judgement)
{
    const FshArray *got = judgement->got;
    Judge judge = {.judgement = judgement,
                   .comparison = {judgement->tensor, got->count, .rank = got->rank},
                   .typical = fsh_sample_lazy(judgement->expected, got->dtype).typical,
                   .budget = REASSESSING_BUDGET,
                   .widening = 1};
    choose_tolerance(&judge);
    _Atomic double largest_error = 0;
    Skim skim = {&judge, .largest_error = &largest_error};
    fsh_runs_in_order(&skim.runs, got->rank, got->shape);
    g_autofree bool *is_close = skim.is_close = g_new0(bool, skim.runs.count + 1);
    if (fsh_dtype_is_real(got->dtype) && !judgement->anchored)
        fsh_share_work(judgement->job, skim.runs.count,
                       (double)MIN(skim.runs.extent, FSH_RUN_LENGTH) *
                           (judgement->expected->cost + 1),
                       skim_run, &skim, NULL);
    judge.comparison.largest_error = largest_error;

    const FshProgress *progress = judgement->job->progress;
    for (int64_t index = 0, at = 0; index < skim.runs.count && fsh_keep_going(progress, NULL);
         index++) {
        FshRun run;
        fsh_runs_get(&skim.runs, index, &run);
        if (is_close[index]) {
            judge.comparison.counts[FSH_CLOSE] += run.count;
            at += run.count;
            continue;
        }
        FshEstimates elements;
        fsh_lazy_read(judgement->expected, &run, &elements);
        for (int i = 0; i < run.count; i++, at++) {
            FshEstimate anchored = judge_element(&judge, at, fsh_estimate_at(&elements, i));
            if (judgement->anchored)
                judgement->anchored->elements[at] = anchored;
        }
    }
    return judge.comparison;
}

FshComparison fsh_worst_comparison(FshComparisonList comparisons)
{
    FshComparison worst = {0};
    FSH_EACH (comparison, comparisons)
        if (comparison.worst > worst.worst)
            worst = comparison;
    return worst;
}
