/* Ball arithmetic: a result's radius is how far the operands' radii can move it, plus its own
 * rounding. Results that need no rounding stay exact, so that ties and whole numbers are judged. */
#include "reference/rounding.h"

#include <float.h>
#include <math.h>

const FshPrecision *fsh_precision(FshDType dtype)
{
    static const FshPrecision single = {0x1.02p-24, FLT_TRUE_MIN, FLT_MAX};
    static const FshPrecision twice = {0x1.02p-52, DBL_TRUE_MIN, DBL_MAX};
    return dtype == FSH_F64 ? &twice : &single;
}

static FshEstimate narrowed(double real, double radius, FshDType to)
{
    double centre = fsh_round_real(real, to);
    if (radius == 0 || isinf(radius))
        return (FshEstimate){.real = centre, radius};
    return (FshEstimate){.real = centre,
                         fmax(fsh_real_distance(centre, fsh_round_real(real - radius, to)),
                              fsh_real_distance(centre, fsh_round_real(real + radius, to)))};
}

static FshEstimate truncated(FshEstimate estimate, FshDType from, FshDType to)
{
    double real = estimate.real;
    FshEstimate result = fsh_exact_estimate(fsh_value_cast((FshValue){from, .real = real}, to));
    /* C++ leaves NaN and values out of range undefined. */
    if (fabs(real) + estimate.radius < (to == FSH_I32 ? 0x1p31 : 0x1p63))
        result.radius = trunc(real + estimate.radius) - trunc(real - estimate.radius);
    else
        result.radius = INFINITY;
    return result;
}

FshEstimate fsh_estimate_cast(FshEstimate estimate, FshDType from, FshDType to)
{
    if (fsh_cast_is_exact(from, to))
        return estimate;
    bool is_real = fsh_dtype_is_real(from);
    double real = is_real ? estimate.real : (double)estimate.integer;
    double radius = from == FSH_BOOL ? fmin(estimate.radius, 1) : estimate.radius;
    if (to == FSH_BOOL) {
        bool is_in_doubt = isinf(radius) || (radius > 0 && fabs(real) <= radius);
        return (FshEstimate){.integer = real != 0, is_in_doubt ? INFINITY : 0};
    }
    if (!fsh_dtype_is_real(to) && is_real)
        return truncated(estimate, from, to);
    if (!fsh_dtype_is_real(to)) {
        FshValue wrapped = fsh_value_cast(fsh_estimate_value(estimate, from), to);
        return (FshEstimate){.integer = wrapped.integer, radius};
    }
    /* A wide value may reach a half by way of f32, or an f32 by way of the reference's f64. */
    if (fsh_dtype_is_narrow(to) && from != FSH_F32 && isfinite(real))
        radius += fsh_real_distance(real, (float)real);
    else if (!is_real && fabs(real) > 0x1p53)
        radius += fabs(real) * 0x1p-52;
    return narrowed(real, radius, to);
}

static bool may_be_zero(FshEstimate estimate)
{
    return fabs(estimate.real) <= estimate.radius;
}

/* Right for operators that are monotonic in each operand within the radii. */
static double spread_at_corners(FshOperator op, const FshEstimate *operands, double centre)
{
    int moving = 0;
    for (int i = 0; i < 3; i++)
        moving |= (operands[i].radius > 0) << i;
    double spread = 0;
    for (int corner = 0; corner <= moving; corner++) {
        if (corner & ~moving)
            continue;
        double at[3];
        for (int i = 0; i < 3; i++)
            at[i] = operands[i].real + (corner >> i & 1 ? operands[i].radius : -operands[i].radius);
        double value = fsh_operator_on_doubles(op, at[0], at[1], at[2]);
        spread = fmax(spread, fsh_real_distance(centre, value));
    }
    return spread;
}

static double spread_of_remainder(FshEstimate a, FshEstimate b)
{
    if (may_be_zero(b) || !isfinite(a.real) || !isfinite(b.real))
        return INFINITY;
    double quotient = fabs(a.real / b.real);
    double doubt = (a.radius + quotient * b.radius) / (fabs(b.real) - b.radius);
    doubt += quotient * 0x1p-50;
    if (floor(quotient - doubt) != floor(quotient + doubt))
        return 2 * (fabs(b.real) + b.radius);
    return a.radius + ceil(quotient) * b.radius;
}

/* How far the result moves as the operands do. At least one has a radius, and all are finite. */
static double spread(FshOperator op, const FshEstimate *operands, double centre)
{
    FshEstimate a = operands[0];
    FshEstimate b = operands[1];
    switch (op) {
    case FSH_OP_ABS:
    case FSH_OP_SIN:
    case FSH_OP_COS:
        return a.radius;
    case FSH_OP_GELU:
    case FSH_OP_SILU:
        return FSH_STEEPEST_GATE * a.radius;
    case FSH_OP_FMOD:
    case FSH_OP_REMAINDER:
        return spread_of_remainder(a, b);
    case FSH_OP_EQ:
    case FSH_OP_NE:
        return fabs(a.real - b.real) <= a.radius + b.radius ? INFINITY : 0;
    case FSH_OP_ASIN:
    case FSH_OP_ACOS:
    case FSH_OP_ATANH:
        /* The whole domain may lie between the centre and a corner. */
        if (isnan(centre) && fabs(a.real) - a.radius <= 1)
            return INFINITY;
        break;
    case FSH_OP_TAN:
        if (a.radius > 1 || cos(a.real - a.radius) * cos(a.real + a.radius) <= 0)
            return INFINITY;
        break;
    case FSH_OP_POW:
        if (b.radius > 0 && a.real <= a.radius)
            return INFINITY;
        if (may_be_zero(a))
            return fmax(spread_at_corners(op, operands, centre),
                        fsh_real_distance(centre, pow(0, b.real)));
        break;
    default:
        break;
    }
    return spread_at_corners(op, operands, centre);
}

/* Where the result jumps at zero, not even an exact zero decides it: its sign can depend on the
 * order of a reduction. */
static bool is_at_a_jump(FshOperator op, FshEstimate a, FshEstimate b)
{
    switch (op) {
    case FSH_OP_RECIPROCAL:
    case FSH_OP_RSQRT:
        return may_be_zero(a);
    case FSH_OP_DIV:
    case FSH_OP_FLOOR_DIV:
        return may_be_zero(b) && !isnan(a.real) && (a.real != 0 || a.radius + b.radius > 0);
    case FSH_OP_POW:
        return may_be_zero(a) && b.real < 0;
    case FSH_OP_ATAN2:
        return may_be_zero(a) && b.real <= b.radius;
    default:
        return false;
    }
}

static double rounding(FshOperator op, FshDType dtype, const FshEstimate *operands,
                       FshEstimate result)
{
    const FshPrecision *precision = fsh_precision(dtype);
    switch (op) {
    case FSH_OP_ADD:
    case FSH_OP_SUB:
    case FSH_OP_MUL:
    case FSH_OP_DIV:
    case FSH_OP_RECIPROCAL:
    case FSH_OP_SQRT:
    case FSH_OP_REMAINDER:
        if (dtype != FSH_F64 || result.radius > 0)
            return fsh_basic_rounding(*precision, result.real, result.radius);
        /* The kernel rounds as the reference did, unless it fuses the product into a sum. */
        return op == FSH_OP_MUL ? 2 * fabs(fma(operands[0].real, operands[1].real, -result.real))
                                : 0;
    case FSH_OP_FLOOR_DIV: {
        /* Three roundings, which the last step undoes while they stay below a half. */
        double doubt = 4 * precision->unit * (fabs(result.real) + result.radius);
        return doubt < 0.5 ? 0 : doubt + 1;
    }
    default:
        break;
    }
    if (fsh_operator_info(op)->typing != FSH_TYPING_REAL && op != FSH_OP_POW)
        return 0;
    return fsh_library_rounding(op, *precision, fabs(operands[0].real) + operands[0].radius,
                                result.real, result.radius);
}

static FshEstimate apply_to_reals(FshOperator op, FshDType dtype, const FshEstimate *operands)
{
    FshEstimate result = {
        .real = fsh_operator_on_doubles(op, operands[0].real, operands[1].real, operands[2].real)};
    double moved = operands[0].radius + operands[1].radius + operands[2].radius;
    if (isinf(moved) || is_at_a_jump(op, operands[0], operands[1]))
        result.radius = INFINITY;
    else if (moved > 0)
        result.radius = spread(op, operands, result.real);

    if (fsh_operator_info(op)->typing == FSH_TYPING_TEST)
        return (FshEstimate){.integer = result.real != 0, result.radius > 0 ? INFINITY : 0};
    if (!isfinite(result.real) || isinf(result.radius))
        return result;

    double largest = fsh_precision(dtype)->largest;
    /* A product that is fused into a sum does not overflow. */
    if (op != FSH_OP_MUL && (fabs(result.real) - result.radius) * (1 - 0x1p-16) > largest)
        return (FshEstimate){.real = copysign(INFINITY, result.real)};
    result.radius += rounding(op, dtype, operands, result);
    if (!(fabs(result.real) + result.radius <= largest))
        result.radius = INFINITY;
    return result;
}

static FshEstimate apply_to_integers(FshOperator op, FshDType dtype, const FshEstimate *operands)
{
    FshValue values[3];
    for (int i = 0; i < 3; i++)
        values[i] = fsh_estimate_value(operands[i], dtype);
    FshValue value = fsh_operator_apply(op, values, dtype);
    double moved = operands[0].radius + operands[1].radius + operands[2].radius;

    bool keeps_radius = value.dtype != FSH_BOOL &&
                        (op == FSH_OP_ADD || op == FSH_OP_SUB || op == FSH_OP_NEG ||
                         op == FSH_OP_ABS || op == FSH_OP_MINIMUM || op == FSH_OP_MAXIMUM);
    for (int i = 0; i < 2 && (op == FSH_OP_AND || op == FSH_OP_OR); i++)
        if (operands[i].radius == 0 && operands[i].integer == (op == FSH_OP_OR))
            moved = 0;
    return (FshEstimate){.integer = value.integer, moved > 0 && !keeps_radius ? INFINITY : moved};
}

static FshEstimate choose(FshDType dtype, const FshEstimate *operands)
{
    FshEstimate chosen = operands[operands[0].integer ? 1 : 2];
    FshEstimate other = operands[operands[0].integer ? 2 : 1];
    if (operands[0].radius > 0) {
        FshValue centre = fsh_estimate_value(other, fsh_dtype_is_real(dtype) ? FSH_F64 : dtype);
        chosen.radius = fmax(chosen.radius, fsh_estimate_distance(chosen, centre) + other.radius);
    }
    return chosen;
}

/* Sums and products are most of the work. False if the general rule is needed. */
static bool apply_quickly(FshOperator op, FshDType dtype, const FshEstimate *operands,
                          FshEstimate *result)
{
    FshEstimate a = operands[0];
    FshEstimate b = operands[1];
    if (op == FSH_OP_MUL)
        *result = (FshEstimate){.real = a.real * b.real,
                                fabs(a.real) * b.radius + (fabs(b.real) + b.radius) * a.radius};
    else
        *result = (FshEstimate){.real = op == FSH_OP_ADD ? a.real + b.real : a.real - b.real,
                                a.radius + b.radius};
    result->radius += rounding(op, dtype, operands, *result);
    return fabs(result->real) + result->radius <= fsh_precision(dtype)->largest;
}

FshEstimate fsh_estimate_apply(FshOperator op, FshDType dtype, const FshEstimate *operands)
{
    if (op == FSH_OP_WHERE)
        return choose(dtype, operands);
    FshEstimate all[3] = {0};
    for (int i = fsh_operator_info(op)->arity - 1; i >= 0; i--)
        all[i] = operands[i];
    if (!fsh_dtype_is_real(dtype))
        return apply_to_integers(op, dtype, all);
    FshEstimate result;
    if ((op == FSH_OP_ADD || op == FSH_OP_SUB || op == FSH_OP_MUL) &&
        apply_quickly(op, dtype, all, &result))
        return result;
    return apply_to_reals(op, dtype, all);
}
