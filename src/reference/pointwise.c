/* Nearly every element is finite, far from overflow and away from its operator's jumps. For those
 * the rules come down to formulas without branches, which vectorise. Each loop here computes every
 * element that way, and gives one that is not so usual a radius of NaN. Those alone then get the
 * whole rule from rounding.c:
 *
 *     1 / (4 +- 0.5)     0.25 +- 0.036, by the formula
 *     1 / (0.4 +- 0.5)   the divisor may be 0, so NaN; the rule then says that any value is right
 *
 * The math functions here are good to 13 digits, which is not enough for f64. */
#include "reference/pointwise.h"

#include "base/reals.h"

/* exp(x) is *scale * (1 + the result), for an x of at most LARGEST_EXPONENT either way. */
enum { LARGEST_EXPONENT = 600 };
__attribute__((always_inline)) static inline double exp_parts(double x, double *scale)
{
    /* Adding this rounds to an integer, and leaves its biased exponent in the low bits. */
    const double rounder = 0x1.8p52 + 1023;
    double rounded = x * 1.4426950408889634 + rounder;
    double r = x - (rounded - rounder) * 0.6931471805599453;
    uint64_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits <<= 52;
    memcpy(scale, &bits, sizeof bits);
    double s = r * r;
    double even =
        1.0 / 2 + s * (1.0 / 24 + s * (1.0 / 720 + s * (1.0 / 40320 + s * (1.0 / 3628800))));
    double odd =
        1.0 / 6 + s * (1.0 / 120 + s * (1.0 / 5040 + s * (1.0 / 362880 + s * (1.0 / 39916800))));
    return fabs(x) <= LARGEST_EXPONENT ? r + s * (even + r * odd) : NAN;
}

__attribute__((always_inline)) static inline double quick_exp(double x)
{
    double scale;
    double rest = exp_parts(x, &scale);
    return scale + scale * rest;
}

__attribute__((always_inline)) static inline double quick_tanh(double x)
{
    double scale;
    double rest = exp_parts(2 * (fabs(x) > 20 ? 20 : fabs(x)), &scale);
    double less_one = (scale - 1) + scale * rest;
    return copysign(less_one / (less_one + 2), x);
}

/* Chebyshev's approximation of erf(x) / x up to 4, as four polynomials that run side by side. */
__attribute__((always_inline)) static inline double quick_erf(double x)
{
    static const double terms[6][4] = {
        {-4.7677593373708656e-07, 1.525078675158126e-06, -1.8477082233652099e-06,
         4.867587784831905e-06},
        {-1.9474614222107485e-05, 5.0995742764843516e-05, -0.00011675995435633769,
         0.00027244442325580383},
        {-0.0006135610536966054, 0.0012946046887796594, -0.002577962875421378,
         0.0048527008914917595},
        {-0.00860629367904577, 0.014349836806032582, -0.022473555537373086, 0.03306059062184811},
        {-0.04576511177349191, 0.059886909359934994, -0.07472786567162942, 0.09020899387698399},
        {-0.10771044253014905, 0.13167511689964084, -0.17657623330136532, 0.3535309956433878}};
    double t = x * x / 8 - 1;
    double fourth = t * t * (t * t);
    double sum = 0;
#pragma GCC unroll 4
    for (int chain = 0; chain < 4; chain++) {
        double part = terms[0][chain];
#pragma GCC unroll 5
        for (int row = 1; row < 6; row++)
            part = part * fourth + terms[row][chain];
        sum = chain ? sum * t + part : part;
    }
    return fabs(x) <= 4 ? sum * x : fabs(x) >= 6 ? copysign(1, x) : NAN;
}

/* Each operator that has a formula: its cost, its own rounding, its value, and how far the radii
 * `ra` and `rb` move that value `c`. MOVED is the value at one corner of the radii. */
// clang-format off
#define FORMULAS(X) \
    X(ADD,        1, BASIC,   a + b,                    ra + rb) \
    X(SUB,        1, BASIC,   a - b,                    ra + rb) \
    X(MUL,        1, BASIC,   a * b,                    fabs(a) * rb + (fabs(b) + rb) * ra) \
    X(DIV,        2, BASIC,   a / b,                    fabs(b) > rb ? (ra + fabs(c) * rb) / (fabs(b) - rb) : NAN) \
    X(RECIPROCAL, 2, BASIC,   1 / a,                    fabs(a) > ra ? fabs(c) * ra / (fabs(a) - ra) : NAN) \
    X(NEG,        1, EXACT,   -a,                       ra) \
    X(ABS,        1, EXACT,   fabs(a),                  ra) \
    X(RELU,       1, EXACT,   a < 0 ? 0 : a,            MOVED(1)) \
    X(MAXIMUM,    1, EXACT,   a > b ? a : b,            larger(MOVED(1), MOVED(-1))) \
    X(MINIMUM,    1, EXACT,   a < b ? a : b,            larger(MOVED(1), MOVED(-1))) \
    X(SQRT,       3, BASIC,   sqrt(a),                  MOVED(-1)) \
    X(RSQRT,      4, LIBRARY, 1 / sqrt(a),              MOVED(-1)) \
    X(EXP,        4, LIBRARY, quick_exp(a),             ra < 0x1p-6 ? c * ra * (1 + ra * (0.5 + ra * (1.0 / 6 + ra / 23))) : NAN) \
    X(TANH,      10, LIBRARY, quick_tanh(a),            larger(MOVED(1), MOVED(-1))) \
    X(SIGMOID,   10, LIBRARY, 1 / (1 + quick_exp(-a)),  larger(MOVED(1), MOVED(-1))) \
    X(ERF,       12, LIBRARY, quick_erf(a),             larger(MOVED(1), MOVED(-1))) \
    X(SILU,       4, LIBRARY, a / (1 + quick_exp(-a)),  FSH_STEEPEST_GATE * ra) \
    X(GELU,       5, LIBRARY, a / 2 * (1 + quick_erf(a * 0.7071067811865476)), FSH_STEEPEST_GATE * ra)
// clang-format on
#define MOVED(sign) fabs(value(a + (sign)*ra, b + (sign)*rb) - c)

#define EXACT(op) 0
#define BASIC(op) fsh_basic_rounding(precision, c, radius)
#define LIBRARY(op) fsh_library_rounding(op, precision, fabs(a) + ra, c, radius)

/* NaN if either is. */
__attribute__((always_inline)) static inline double larger(double a, double b)
{
    return (a > b ? a : b) + 0 * a;
}

/* Each returns whether all the elements were usual. */
typedef bool (*Formula)(const FshEstimates *first, const FshEstimates *second, int count,
                        FshEstimates *results);

#define DEFINE_FORMULA(id, cost, ROUNDING, centre, spread)                                         \
    __attribute__((always_inline)) static inline double id##_value(double a,                       \
                                                                   G_GNUC_UNUSED double b)         \
    {                                                                                              \
        return centre;                                                                             \
    }                                                                                              \
    FSH_VECTORISED static bool id##_formula(const FshEstimates *first, const FshEstimates *second, \
                                            int count, FshEstimates *results)                      \
    {                                                                                              \
        double (*const value)(double, double) = id##_value;                                        \
        const FshPrecision precision = *fsh_precision(FSH_F32);                                    \
        int64_t unusual = 0;                                                                       \
        _Pragma("omp simd reduction(| : unusual)") for (int i = 0; i < count; i++)                 \
        {                                                                                          \
            double a = first->real[i], ra = first->radius[i];                                      \
            double b = second->real[i], rb = second->radius[i];                                    \
            double c = id##_value(a, b);                                                           \
            double radius = (spread) + 0 * (a + ra + b + rb);                                      \
            radius += ROUNDING(FSH_OP_##id);                                                       \
            bool is_usual = fabs(c) + radius <= precision.largest;                                 \
            results->real[i] = c;                                                                  \
            results->radius[i] = is_usual ? radius : NAN;                                          \
            unusual |= is_usual ? 0 : 1;                                                           \
        }                                                                                          \
        (void)value;                                                                               \
        return !unusual;                                                                           \
    }
FORMULAS(DEFINE_FORMULA)

#define FORMULA_ROW(id, cost, ...) [FSH_OP_##id] = {id##_formula, cost},
static const struct {
    Formula apply;
    int cost;
} formulas[FSH_OPERATOR_COUNT] = {FORMULAS(FORMULA_ROW)};

static bool has_formula(FshOperator op, FshDType dtype)
{
    return formulas[op].apply && fsh_dtype_is_real(dtype) && dtype != FSH_F64;
}

int fsh_operator_cost(FshOperator op, FshDType dtype)
{
    enum { ONE_AT_A_TIME = 30 };
    return has_formula(op, dtype) ? formulas[op].cost : ONE_AT_A_TIME;
}

void fsh_apply_to_run(FshOperator op, FshDType dtype, const FshEstimates *const *operands,
                      int count, FshEstimates *results)
{
    int arity = fsh_operator_info(op)->arity;
    bool is_begun = has_formula(op, dtype);
    if (is_begun && formulas[op].apply(operands[0], operands[arity - 1], count, results))
        return;
    for (int i = 0; i < count; i++) {
        if (is_begun && !isnan(results->radius[i]))
            continue;
        FshEstimate element[3] = {0};
        for (int j = 0; j < arity; j++)
            element[j] = fsh_estimate_at(operands[j], i);
        fsh_set_estimate(results, i, fsh_estimate_apply(op, dtype, element));
    }
}

/* From one real dtype to a narrower one. */
FSH_VECTORISED static bool narrow_run(const FshEstimates *operand, int count, FshDType to,
                                      FshEstimates *results)
{
    const FshRealFormat format = fsh_real_format(to);
    int64_t unusual = 0;
#pragma omp simd reduction(| : unusual)
    for (int i = 0; i < count; i++) {
        double a = operand->real[i];
        double c = fsh_round_to_format(a, format);
        double radius = larger(c - fsh_round_to_format(a - operand->radius[i], format),
                               fsh_round_to_format(a + operand->radius[i], format) - c);
        bool is_usual = radius < INFINITY;
        results->real[i] = c;
        results->radius[i] = is_usual ? radius : NAN;
        unusual |= is_usual ? 0 : 1;
    }
    return !unusual;
}

void fsh_cast_run(const FshEstimates *operand, int count, FshDType from, FshDType to,
                  FshEstimates *results)
{
    bool is_begun =
        (from == FSH_F32 && fsh_dtype_is_narrow(to)) || (from == FSH_F64 && to == FSH_F32);
    if (is_begun && narrow_run(operand, count, to, results))
        return;
    for (int i = 0; i < count; i++)
        if (!is_begun || isnan(results->radius[i]))
            fsh_set_estimate(results, i, fsh_estimate_cast(fsh_estimate_at(operand, i), from, to));
}
