/* Error bounds for reductions. No partial sum, in any order, is larger than the sum of the positive
 * or of the negative elements, so d additions in a row err by at most d roundings of that. For a
 * long chain this worst case would hide real faults: there the bound grows with the square root of
 * d, as independent errors do, and a rehearsal measures the errors that are not independent. */
#include "reference/accumulator.h"

#include <math.h>

enum { LONG_CHAIN = 256 };

static void add_to_sum(FshAccumulator *sum, const FshEstimate *elements, int count)
{
    double total = 0;
    double radius = 0;
    double mass = 0;
    for (int i = 0; i < count; i++) {
        radius += elements[i].radius;
        if (isfinite(elements[i].real)) {
            total += elements[i].real;
            mass += fabs(elements[i].real);
        } else {
            sum->infinite += elements[i].real;
        }
    }
    sum->total.real += total;
    sum->total.radius += radius;
    sum->mass += mass;
    if (sum->depth <= LONG_CHAIN || sum->dtype == FSH_F64)
        return;

    float rehearsal = sum->rehearsal;
    for (int i = 0; i < count; i++)
        rehearsal += (float)fabs(elements[i].real);
    sum->rehearsal = rehearsal;
    sum->rehearsal_exact += mass;
    /* Errors of either sign are counted apart in each stretch, and stretches grow with the sum. */
    int64_t done = sum->count % sum->depth + count;
    if (done >= sum->depth || done > sum->rehearsed + sum->rehearsed / 4) {
        sum->drift += fabs(rehearsal - sum->rehearsal_exact);
        sum->rehearsed = done >= sum->depth ? 0 : done;
        sum->rehearsal = done >= sum->depth ? 0 : rehearsal;
        sum->rehearsal_exact = sum->rehearsal;
    }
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
    return fsh_dtype_is_half(dtype) ? fsh_estimate_cast(estimate, FSH_F32, dtype) : estimate;
}

FshEstimate fsh_rounded_sum(FshEstimate sum, double mass, double roundings, FshDType dtype)
{
    const FshPrecision *precision = fsh_precision(dtype);
    double largest_partial = (mass + fabs(sum.real)) / 2 + sum.radius;
    sum.radius += expm1(roundings * precision->unit) * largest_partial;
    if (!(largest_partial <= precision->largest))
        sum.radius = INFINITY;
    return stored_as(sum, dtype);
}

static FshEstimate finish_sum(const FshAccumulator *sum)
{
    if (sum->infinite != 0) {
        bool is_sure = sum->mass + sum->total.radius <= fsh_precision(sum->dtype)->largest;
        return (FshEstimate){.real = sum->infinite, is_sure ? 0 : INFINITY};
    }
    FshEstimate total = sum->total;
    double roundings = (double)sum->depth - 1;
    if (sum->dtype == FSH_F64) {
        roundings = (double)sum->count - 1; /* the reference's own sum is no better */
    } else if (sum->depth > LONG_CHAIN) {
        roundings = sqrt(LONG_CHAIN * roundings);
        total.radius += 2 * (sum->drift + fabs(sum->rehearsal - sum->rehearsal_exact));
    }
    return fsh_rounded_sum(total, sum->mass, roundings, sum->dtype);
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

FshEstimate fsh_accumulated(const FshAccumulator *accumulator)
{
    if (accumulator->count == 0)
        return fsh_exact_estimate(fsh_operator_identity(accumulator->op, accumulator->dtype));
    if (fsh_dtype_is_real(accumulator->dtype) && accumulator->op == FSH_OP_ADD)
        return finish_sum(accumulator);
    if (fsh_dtype_is_real(accumulator->dtype) && accumulator->op == FSH_OP_MUL)
        return finish_product(accumulator);
    return accumulator->total;
}

void fsh_add_moments(FshMoments *moments, FshEstimate average, FshEstimate m2, int64_t count)
{
    if (count == 0)
        return;
    double weight = (double)count;
    double before = (double)moments->count;
    double delta = average.real - moments->average;
    moments->count += count;
    moments->average += delta * (weight / (before + weight));
    moments->m2 += m2.real + delta * delta * (before * weight / (before + weight));
    if (fabs(average.real) + average.radius > moments->largest)
        moments->largest = fabs(average.real) + average.radius;
    moments->radii += weight * average.radius;
    moments->squared_radii += weight * average.radius * average.radius;
    moments->m2_radius += m2.radius;
    moments->has_nan |= isnan(average.real) && average.radius == 0;
}

void fsh_finish_moments(const FshMoments *moments, FshDType dtype, int64_t depth,
                        FshEstimate *results)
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
    double roundings = (dtype == FSH_F64 ? count : (double)depth) + 8;
    /* Each running average is off by at most this, and so is each deviation taken from one. */
    double slip = roundings * (precision->unit * moments->largest + precision->tiny);
    double moved = sqrt(moments->squared_radii) + slip * sqrt(count);
    double m2_radius = moments->m2_radius + 2 * sqrt(fabs(moments->m2)) * moved + moved * moved;
    m2_radius += roundings * precision->unit * (moments->m2 + m2_radius) + count * precision->tiny;

    results[0] = (FshEstimate){.real = moments->average, moments->radii / count + slip};
    results[1] = (FshEstimate){.real = moments->m2, m2_radius};
    if (!(4 * count * moments->largest * moments->largest <= precision->largest))
        results[1].radius = INFINITY;
    if (!(2 * count * moments->largest <= precision->largest))
        results[0].radius = INFINITY;
    for (int i = 0; i < 2; i++)
        results[i] = stored_as(results[i], dtype);
}
