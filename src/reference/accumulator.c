/* Error bounds for reductions. The roundings in a sum are taken as independent, so they add up as
 * squares do: see summation.c. A product's worst case is small enough to use as it is. */
#include "reference/accumulator.h"

#include <math.h>

#include "base/vectorised.h"

/* Errors are independent, apart from one that scales all the elements alike. */
static double inherited(FshRadii radii)
{
    if (!isnormal(radii.squares))
        return radii.sum;
    return fmin(radii.sum, FSH_ROUNDINGS_ALLOWED * sqrt(radii.squares) + fabs(radii.signed_sum));
}

static inline void add_radius(FshRadii *radii, FshEstimate element, double copies)
{
    radii->sum += copies * element.radius;
    radii->squares += copies * element.radius * element.radius;
    radii->signed_sum += copies * copysign(element.radius, element.real);
}

/* Adds half onto half, which takes the same steps at any vector width. */
__attribute__((always_inline)) static inline double folded(double *values, int count)
{
    for (int kept; count > 1; count = kept) {
        kept = (count + 1) / 2;
#pragma omp simd
        for (int i = 0; i < count - kept; i++)
            values[i] += values[i + kept];
    }
    return values[0];
}

__attribute__((always_inline)) static inline void add_radii(FshRadii *radii,
                                                            const FshEstimates *elements, int count)
{
    double sum = 0;
    double squares = 0;
    double signed_sum = 0;
#pragma omp simd reduction(+ : sum, squares, signed_sum)
    for (int i = 0; i < count; i++) {
        sum += elements->radius[i];
        squares += elements->radius[i] * elements->radius[i];
        signed_sum += copysign(elements->radius[i], elements->real[i]);
    }
    *radii = (FshRadii){radii->sum + sum, radii->squares + squares, radii->signed_sum + signed_sum};
}

FSH_VECTORISED static void add_to_sum(FshAccumulator *sum, FshEstimates *elements, int count)
{
    add_radii(&sum->radii, elements, count);
    double mass = 0;
    double squares = 0;
    double infinite = 0;
#pragma omp simd reduction(+ : mass, squares, infinite)
    for (int i = 0; i < count; i++) {
        double value = elements->real[i];
        double finite = fabs(value) < INFINITY ? value : 0;
        elements->real[i] = finite;
        mass += fabs(finite);
        squares += finite * finite;
        infinite += value - finite;
    }
    sum->sum += folded(elements->real, count);
    sum->mass += mass;
    sum->squares += squares;
    sum->infinite += infinite;
}

static void add_to_product(FshAccumulator *product, FshEstimate factor)
{
    FshEstimate *total = &product->total;
    total->radius =
        fabs(total->real) * factor.radius + (fabs(factor.real) + factor.radius) * total->radius;
    total->real *= factor.real;
    product->mass *= fmax(1, fabs(factor.real) + factor.radius);
    if (isnan(factor.real) && factor.radius == 0)
        product->infinite = NAN;
}

/* What the greatest of the elements times `sign` surely reaches. */
FSH_VECTORISED static double surely_reached(const FshEstimates *elements, int count, double sign)
{
    double reached = -INFINITY;
#pragma omp simd reduction(max : reached)
    for (int i = 0; i < count; i++) {
        double least = sign * elements->real[i] - elements->radius[i];
        least = least == least ? least : -INFINITY;
        reached = least > reached ? least : reached;
    }
    return reached;
}

static void join(FshAccumulator *accumulator, FshEstimate element)
{
    accumulator->total = fsh_estimate_apply(accumulator->op, accumulator->dtype,
                                            (FshEstimate[]){accumulator->total, element});
}

/* Most elements cannot be the greatest, or the least, whatever their radii. */
static void add_to_extreme(FshAccumulator *extreme, const FshEstimates *elements, int count)
{
    double sign = extreme->op == FSH_OP_MAXIMUM || extreme->op == FSH_OP_FMAX ? 1 : -1;
    double reached = fmax(surely_reached(elements, count, sign),
                          sign * extreme->total.real - extreme->total.radius);
    for (int i = 0; i < count; i++)
        if (!(sign * elements->real[i] + elements->radius[i] < reached))
            join(extreme, fsh_estimate_at(elements, i));
}

void fsh_accumulate(FshAccumulator *accumulator, FshEstimates *elements, int count)
{
    FshOperator op = accumulator->op;
    bool is_real = fsh_dtype_is_real(accumulator->dtype);
    if (accumulator->count == 0) {
        accumulator->total = fsh_exact_estimate(fsh_operator_identity(op, accumulator->dtype));
        accumulator->mass = op == FSH_OP_MUL;
    }
    if (is_real && op == FSH_OP_ADD) {
        add_to_sum(accumulator, elements, count);
    } else if (is_real && op == FSH_OP_MUL) {
        for (int i = 0; i < count; i++)
            add_to_product(accumulator, fsh_estimate_at(elements, i));
    } else if (is_real) {
        add_to_extreme(accumulator, elements, count);
    } else {
        for (int i = 0; i < count; i++)
            join(accumulator, fsh_estimate_at(elements, i));
    }
    accumulator->count += count;
}

/* A half is accumulated in f32 and rounded once. */
static FshEstimate stored_as(FshEstimate estimate, FshDType dtype)
{
    if (!(fabs(estimate.real) + estimate.radius <= fsh_precision(dtype)->largest))
        estimate.radius = INFINITY;
    return fsh_dtype_is_narrow(dtype) ? fsh_estimate_cast(estimate, FSH_F32, dtype) : estimate;
}

/* How far the partial sums' roundings are likely to move the total. */
static double likely_rounding(FshSumWeights weights, double norm, double total, FshDType dtype)
{
    /* In f64 the reference's own runs of additions round as much. */
    double own = dtype == FSH_F64 ? FSH_RUN_LENGTH / 2.0 : 0;
    double squares =
        (weights.per_square + own) * norm * norm + (weights.per_total + own) * total * total;
    return FSH_ROUNDINGS_ALLOWED * fsh_precision(dtype)->unit *
           (isnormal(squares) ? sqrt(squares)
                              : hypot(sqrt(weights.per_square + own) * norm,
                                      sqrt(weights.per_total + own) * total));
}

/* What a rehearsal adds to that. Its own error is doubled, since the kernel's may fuse products. */
static double rehearsed_rounding(const FshRehearsal *rehearsal, double error, FshDType dtype)
{
    double rounding = 2 * fabs(error) + fsh_precision(dtype)->unit *
                                            (FSH_ROUNDINGS_ALLOWED * sqrt(rehearsal->squares) +
                                             rehearsal->truncated / 2);
    return isnan(rounding) ? INFINITY : rounding;
}

FshEstimate fsh_rounded_sum(FshSum sum, FshSumWeights weights, const FshRehearsal *rehearsal,
                            FshDType dtype)
{
    const FshPrecision *precision = fsh_precision(dtype);
    /* No partial sum, in any order, exceeds the sum of the positive or of the negative elements. */
    double largest_partial = (sum.mass + fabs(sum.total)) / 2 + sum.inherited;
    double units = (double)(sum.count - 1) * precision->unit;
    double likely = likely_rounding(weights, sum.norm, sum.total, dtype);
    FshEstimate result = {.real = sum.total, sum.inherited};
    /* The worst case is the smaller only for short sums. */
    result.radius +=
        likely <= units * largest_partial ? likely : fmin(expm1(units) * largest_partial, likely);
    if (rehearsal)
        result.radius += rehearsed_rounding(rehearsal, rehearsal->value - sum.total, dtype);
    if (!(largest_partial <= precision->largest))
        result.radius = INFINITY;
    return stored_as(result, dtype);
}

static FshEstimate finish_sum(const FshAccumulator *sum, const FshRehearsal *rehearsal)
{
    if (sum->infinite != 0) {
        bool is_sure = sum->mass + sum->radii.sum <= fsh_precision(sum->dtype)->largest;
        return (FshEstimate){.real = sum->infinite, is_sure ? 0 : INFINITY};
    }
    /* The squares of an f64 can overflow or vanish. */
    double norm = isnormal(sum->squares) ? sqrt(sum->squares) : sum->mass;
    return fsh_rounded_sum(
        (FshSum){sum->count, (double)sum->sum, sum->mass, norm, inherited(sum->radii)},
        sum->weights, rehearsal, sum->dtype);
}

static FshEstimate finish_product(const FshAccumulator *product)
{
    if (isnan(product->infinite))
        return (FshEstimate){.real = NAN};
    const FshPrecision *precision = fsh_precision(product->dtype);
    FshEstimate total = product->total;
    double roundings = (double)product->count - 1;
    /* In some order the small factors underflow first, or the large ones overflow. */
    total.radius += expm1(roundings * precision->unit) * (fabs(total.real) + total.radius) +
                    roundings * precision->tiny * product->mass;
    if (!(product->mass < precision->largest / 2))
        total.radius = INFINITY;
    return stored_as(total, product->dtype);
}

FshEstimate fsh_accumulated(const FshAccumulator *accumulator, const FshRehearsal *rehearsal)
{
    if (accumulator->count == 0)
        return fsh_exact_estimate(fsh_operator_identity(accumulator->op, accumulator->dtype));
    if (fsh_dtype_is_real(accumulator->dtype) && accumulator->op == FSH_OP_ADD)
        return finish_sum(accumulator, rehearsal);
    if (fsh_dtype_is_real(accumulator->dtype) && accumulator->op == FSH_OP_MUL)
        return finish_product(accumulator);
    return accumulator->total;
}

static void join_moments(FshMoments *moments, double average, double m2, int64_t count)
{
    long double share = (long double)count / (long double)(moments->count + count);
    long double delta = average - moments->average;
    moments->average += delta * share;
    moments->m2 += m2 + delta * delta * (long double)moments->count * share;
    moments->count += count;
}

static inline void note_average(FshMoments *moments, FshEstimate average, double copies)
{
    if (fabs(average.real) + average.radius > moments->largest)
        moments->largest = fabs(average.real) + average.radius;
    add_radius(&moments->radii, average, copies);
    moments->has_nan |= isnan(average.real) && average.radius == 0;
}

FSH_VECTORISED static void add_samples(FshMoments *moments, FshEstimates *elements, int count)
{
    add_radii(&moments->radii, elements, count);
    double deviations[FSH_RUN_LENGTH];
    double largest = moments->largest;
    int64_t nans = 0;
    deviations[0] = 0;
#pragma omp simd reduction(max : largest) reduction(+ : nans)
    for (int i = 0; i < count; i++) {
        double size = fabs(elements->real[i]) + elements->radius[i];
        deviations[i] = elements->real[i] - elements->real[0];
        nans += size != size && elements->radius[i] == 0 ? 1 : 0;
        size = size == size ? size : 0;
        largest = size > largest ? size : largest;
    }
    moments->largest = largest;
    moments->has_nan |= nans > 0;
    double average = elements->real[0] + folded(deviations, count) / count;
#pragma omp simd
    for (int i = 0; i < count; i++)
        deviations[i] = (elements->real[i] - average) * (elements->real[i] - average);
    join_moments(moments, average, folded(deviations, count), count);
}

void fsh_add_samples(FshMoments *moments, FshEstimates *elements, int count)
{
    add_samples(moments, elements, count);
}

void fsh_add_moments(FshMoments *moments, FshEstimate average, FshEstimate m2, int64_t count)
{
    if (count == 0)
        return;
    note_average(moments, average, (double)count);
    join_moments(moments, average.real, m2.real, count);
    moments->m2_radius += m2.radius;
}

void fsh_finish_moments(const FshMoments *moments, FshDType dtype, FshSumWeights weights,
                        const FshRehearsal *rehearsal, FshEstimate *results)
{
    results[2] = (FshEstimate){.integer = moments->count};
    if (moments->count == 0 || moments->has_nan) {
        /* Welford's methods differ on nothing, and on the M2 of a lone NaN. */
        results[0] =
            (FshEstimate){.real = moments->has_nan ? NAN : 0, moments->has_nan ? 0 : INFINITY};
        results[1] = (FshEstimate){.real = results[0].real, moments->count > 1 ? 0 : INFINITY};
        return;
    }
    const FshPrecision *precision = fsh_precision(dtype);
    double count = (double)moments->count;
    double average = (double)moments->average;
    double m2 = (double)moments->m2;
    /* Each update also rounds a difference, a share and their product. */
    weights.per_square += 8;
    weights.per_total += 8;
    /* The average is a sum over the count. Each deviation taken from it is off by as much. */
    double norm = isnormal(m2) ? hypot(sqrt(m2), sqrt(count) * average) : count * moments->largest;
    double slip = likely_rounding(weights, norm, count * average, dtype) / count +
                  weights.per_square * precision->tiny;
    double m2_radius = moments->m2_radius + count * precision->tiny +
                       likely_rounding(weights, m2 / sqrt(count), m2, dtype);
    if (rehearsal) {
        slip += rehearsed_rounding(rehearsal, count * (rehearsal->value - average), dtype) / count;
        m2_radius += rehearsed_rounding(&(FshRehearsal){0}, rehearsal->m2 - m2, dtype);
    }
    double moved = sqrt(moments->radii.squares) + slip * sqrt(count);
    results[0] = (FshEstimate){.real = average, inherited(moments->radii) / count + slip};
    results[1] = (FshEstimate){.real = m2, m2_radius + 2 * sqrt(fabs(m2)) * moved + moved * moved};
    if (!(4 * count * moments->largest * moments->largest <= precision->largest))
        results[1].radius = INFINITY;
    if (!(2 * count * moments->largest <= precision->largest))
        results[0].radius = INFINITY;
    for (int i = 0; i < 2; i++)
        results[i] = stored_as(results[i], dtype);
}
