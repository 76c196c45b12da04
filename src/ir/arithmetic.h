/* The helpers that operators.def names. None traps or has undefined behaviour. */
#pragma once

#include <math.h>
#include <stdint.h>

#define FSH_APPROXIMATE(name)                                                                      \
    "[=] { float b; asm(\"" name ".approx.ftz.f32 %0, %1;\" : \"=f\"(b) : \"f\"(a)); return b; "   \
    "}()"
#define FSH_FLUSHED(value) fsh_flushed((float)(value))

static inline float fsh_flushed(float value)
{
    return fabsf(value) < 0x1p-126f ? value * 0 : value;
}

static inline int64_t fsh_wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t fsh_wrapping_sub(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t fsh_wrapping_mul(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

/* Division by zero gives 0, and the least integer over -1 wraps. */
static inline int64_t fsh_truncating_div(int64_t a, int64_t b)
{
    if (b == 0 || b == -1)
        return fsh_wrapping_mul(a, b);
    return a / b;
}

static inline int64_t fsh_truncating_mod(int64_t a, int64_t b)
{
    return b == 0 || b == -1 ? 0 : a % b;
}

/* Takes the sign of `b`, as in Python. */
static inline int64_t fsh_flooring_mod(int64_t a, int64_t b)
{
    int64_t rest = fsh_truncating_mod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline int64_t fsh_flooring_div(int64_t a, int64_t b)
{
    return fsh_truncating_div(a, b) - (fsh_truncating_mod(a, b) != 0 && (a < 0) != (b < 0));
}

/* Python's a // b. It goes by the remainder, which is exact: floor(1 / 0.1) would be 10, not 9. */
#define FSH_DEFINE_FLOORING_DIV(name, Real, f)                                                     \
    static inline Real name(Real a, Real b)                                                        \
    {                                                                                              \
        if (b == 0)                                                                                \
            return a / b;                                                                          \
        Real rest = fmod##f(a, b);                                                                 \
        Real exact = (a - rest) / b - (Real)(rest != 0 && (rest < 0) != (b < 0));                  \
        return exact == 0 ? copysign##f(0, a / b)                                                  \
                          : floor##f(exact) + (Real)(exact - floor##f(exact) > (Real)0.5);         \
    }
FSH_DEFINE_FLOORING_DIV(fsh_float_flooring_div, float, f)
FSH_DEFINE_FLOORING_DIV(fsh_double_flooring_div, double, )
#define fsh_real_flooring_div(a, b)                                                                \
    _Generic((a), float : fsh_float_flooring_div, double : fsh_double_flooring_div)(a, b)

/* nvFuser's (a + b - 1) / b, without its overflow for sizes. */
static inline int64_t fsh_ceil_div(int64_t a, int64_t b)
{
    if (a >= 0 && b > 0)
        return a / b + (a % b != 0);
    return fsh_truncating_div(fsh_wrapping_sub(fsh_wrapping_add(a, b), 1), b);
}

static inline int64_t fsh_integer_pow(int64_t base, int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    uint64_t power = 1;
    uint64_t square = (uint64_t)base;
    for (uint64_t n = (uint64_t)exponent; n; n /= 2, square *= square)
        power *= n % 2 ? square : 1;
    return (int64_t)power;
}

/* Draw number `counter` of a stream, in (0, 1): SplitMix64's finaliser over each in turn. */
static inline double fsh_random_draw(int64_t stream, int64_t counter)
{
    uint64_t z = (uint64_t)stream;
    for (int turn = 0; turn < 2; turn++) {
        z += 0x9E3779B97F4A7C15ULL * (turn ? (uint64_t)counter + 1 : 1);
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL;
        z = (z ^ z >> 27) * 0x94D049BB133111EBULL;
        z ^= z >> 31;
    }
    /* ((z >> 12) + 0.5) / 2^52, without a conversion that vector units lack. */
    union {
        uint64_t bits;
        double real;
    } above_one = {z >> 12 | UINT64_C(0x3FF) << 52};
    return above_one.real - (1 - 0x1p-53);
}
