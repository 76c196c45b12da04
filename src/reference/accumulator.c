/* Error bounds for reductions. The roundings in a sum are taken as independent, so they add up as
 * squares do: see summation.c. A product's worst case is small enough to use as it is. */
#include "reference/accumulator.h"

#include <math.h>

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

static void add_to_sum(FshAccumulator *sum, const FshEstimate *elements, int count)
{
    double total = 0;
    double mass = 0;
    double squares = 0;
    FshRadii radii = sum->radii;
    for (int i = 0; i < count; i++) {
        add_radius(&radii, elements[i], 1);
        if (isfinite(elements[i].real)) {
            total += elements[i].real;
            mass += fabs(elements[i].real);
            squares += elements[i].real * elements[i].real;
        } else {
            sum->infinite += elements[i].real;
        }
    }
    sum->radii = radii;
    sum->sum += total;
    sum->mass += mass;
    sum->squares += squares;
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

static bool cannot_matter(const FshAccumulator *accumulator, FshEstimate element)
{
    if (!fsh_dtype_is_real(accumulator->dtype))
        return false;
    double lead = accumulator->total.real - element.real;
    bool is_greatest = accumulator->op == FSH_OP_MAXIMUM || accumulator->op == FSH_OP_FMAX;
    return (is_greatest ? lead : -lead) > accumulator->total.radius + element.radius;
}

void fsh_accumulate(FshAccumulator *accumulator, const FshEstimate *elements, int count)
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
            add_to_product(accumulator, elements[i]);
    } else {
        for (int i = 0; i < count; i++)
            if (!cannot_matter(accumulator, elements[i]))
                accumulator->total = fsh_estimate_apply(
                    op, accumulator->dtype, (FshEstimate[]){accumulator->total, elements[i]});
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
    return FSH_ROUNDINGS_ALLOWED * fsh_precision(dtype)->unit *
           hypot(sqrt(weights.per_square + own) * norm, sqrt(weights.per_total + own) * total);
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
    double worst = expm1((double)(sum.count - 1) * precision->unit) * largest_partial;
    FshEstimate result = {.real = sum.total, sum.inherited};
    result.radius += fmin(worst, likely_rounding(weights, sum.norm, sum.total, dtype));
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

void fsh_add_samples(FshMoments *moments, const FshEstimate *elements, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += elements[i].real - elements[0].real;
        note_average(moments, elements[i], 1);
    }
    double average = elements[0].real + sum / count;
    double m2 = 0;
    for (int i = 0; i < count; i++)
        m2 += (elements[i].real - average) * (elements[i].real - average);
    join_moments(moments, average, m2, count);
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
