/* The lane loops, generated from the table of operators. */
#include "sim/lanes.h"

#include <tgmath.h>

#include "ir/arithmetic.h"
#include "sim/lane_math.h"

#define PARAMETERS void *out, const void *as, const void *bs, const void *cs, int first, int end

/* Operands that an operator lacks point at valid memory, and the compiler drops their loads. */
#define ONE_LANE(Out, First, In, value, lane)                                                      \
    {                                                                                              \
        G_GNUC_UNUSED First a = ((const First *)as)[lane];                                         \
        G_GNUC_UNUSED In b = ((const In *)bs)[lane];                                               \
        G_GNUC_UNUSED In c = ((const In *)cs)[lane];                                               \
        ((Out *)out)[lane] = (Out)(value);                                                         \
    }

#define DEFINE_LOOPS(attributes, name, Out, First, In, value)                                      \
    static void name##_uniform(PARAMETERS)                                                         \
    {                                                                                              \
        (void)first, (void)end;                                                                    \
        ONE_LANE(Out, First, In, value, 0)                                                         \
    }                                                                                              \
    attributes static void name##_varying(PARAMETERS)                                              \
    {                                                                                              \
        FSH_EACH_LANE (lane, first, end)                                                           \
            ONE_LANE(Out, First, In, value, lane)                                                  \
    }

// clang-format off
#define LOOPS(name) {name##_uniform, name##_varying}

/* Each typing says what its loops look like on reals and on integers, if it has any. */
#define PLAIN(attributes, name, Type, value) DEFINE_LOOPS(attributes, name, Type, Type, Type, value)
#define TESTING(attributes, name, Type, value) DEFINE_LOOPS(attributes, name, int32_t, Type, Type, value)
#define ABSENT(...)
#define PLAIN_ROW(id, name) [id] = LOOPS(name),
#define TESTING_ROW PLAIN_ROW
#define ABSENT_ROW(...)
#define SHAPES_SAME ABSENT, ABSENT
#define SHAPES_ARITHMETIC PLAIN, PLAIN
#define SHAPES_REAL PLAIN, ABSENT
#define SHAPES_TEST TESTING, TESTING
#define SHAPES_LOGICAL ABSENT, PLAIN
#define SHAPES_BITWISE ABSENT, PLAIN
#define SHAPES_CHOICE ABSENT, ABSENT
#define ON_REALS(real, integer) real
#define ON_INTEGERS(real, integer) integer
#define REAL_ROW(real, integer) real##_ROW
#define INTEGER_ROW(real, integer) integer##_ROW
#define PICK(which, shapes) which(shapes)

#define FSH_OPERATOR(id, name, arity, typing, cuda_real, cuda_integer, real, integer) \
    PICK(ON_REALS, SHAPES_##typing)(, id##_f64, double, real) \
    PICK(ON_INTEGERS, SHAPES_##typing)(, id##_i64, int64_t, integer)
#include "ir/operators.def"
#undef FSH_OPERATOR
// clang-format on

/* Vector units divide only reals, and a double holds any quotient of two i32 exactly enough. */
FSH_INLINE int32_t divide(int32_t a, int32_t b)
{
    bool is_special = b == 0 || b == -1;
    int32_t quotient = (int32_t)((double)a / (is_special ? 1 : b));
    return is_special ? (int32_t)((uint32_t)a * (uint32_t)b) : quotient;
}

FSH_INLINE int32_t modulo(int32_t a, int32_t b)
{
    return b == 0 ? 0 : (int32_t)((uint32_t)a - (uint32_t)divide(a, b) * (uint32_t)b);
}

#undef exp
#undef tanh
#undef erf
#undef fmax
#undef fmin
#define exp fsh_lane_exp
#define tanh fsh_lane_tanh
#define erf fsh_lane_erf
#define fmax(a, b) ((a) > (b) || (b) != (b) ? (a) : (b))
#define fmin(a, b) ((a) < (b) || (b) != (b) ? (a) : (b))
#define fsh_truncating_div divide
#define fsh_truncating_mod modulo

// clang-format off
#define FSH_OPERATOR(id, name, arity, typing, cuda_real, cuda_integer, real, integer) \
    PICK(ON_REALS, SHAPES_##typing)(FSH_VECTORISED, id##_f32, float, real) \
    PICK(ON_INTEGERS, SHAPES_##typing)(FSH_VECTORISED, id##_i32, int32_t, integer)
#include "ir/operators.def"
#undef FSH_OPERATOR

DEFINE_LOOPS(FSH_VECTORISED, choose_narrow, uint32_t, int32_t, uint32_t, a ? b : c)
DEFINE_LOOPS(FSH_VECTORISED, choose_wide, uint64_t, int32_t, uint64_t, a ? b : c)

#define FSH_UNSIGNED_OPERATOR(id, cuda, value) \
    PLAIN(, id##_u32, uint32_t, value) PLAIN(FSH_VECTORISED, id##_u64, uint64_t, value)
#define FSH_UNSIGNED_TEST(id, cuda, value) \
    TESTING(, id##_u32, uint32_t, value) TESTING(, id##_u64, uint64_t, value)
#include "ir/unsigned_operators.def"
#undef FSH_UNSIGNED_OPERATOR
#undef FSH_UNSIGNED_TEST

static const FshLaneLoops operator_loops[FSH_DTYPE_COUNT][FSH_OPERATOR_COUNT] = {
#define FSH_OPERATOR(id, name, arity, typing, ...) \
    PICK(INTEGER_ROW, SHAPES_##typing)(FSH_I32][FSH_OP_##id, id##_i32) \
    PICK(INTEGER_ROW, SHAPES_##typing)(FSH_I64][FSH_OP_##id, id##_i64) \
    PICK(REAL_ROW, SHAPES_##typing)(FSH_F32][FSH_OP_##id, id##_f32) \
    PICK(REAL_ROW, SHAPES_##typing)(FSH_F64][FSH_OP_##id, id##_f64)
#include "ir/operators.def"
#undef FSH_OPERATOR
#define FSH_UNSIGNED_OPERATOR(id, ...) \
    [FSH_U32][FSH_OP_##id] = LOOPS(id##_u32), [FSH_U64][FSH_OP_##id] = LOOPS(id##_u64),
#define FSH_UNSIGNED_TEST FSH_UNSIGNED_OPERATOR
#include "ir/unsigned_operators.def"
};
// clang-format on

FshLaneLoops fsh_operator_loops(FshOperator op, FshDType dtype)
{
    if (op == FSH_OP_WHERE)
        return fsh_slot_bytes(dtype) == 4 ? (FshLaneLoops)LOOPS(choose_narrow)
                                          : (FshLaneLoops)LOOPS(choose_wide);
    if (op == FSH_OP_BIT_OR && fsh_dtype_is_real(dtype))
        dtype = fsh_slot_bytes(dtype) == 4 ? FSH_I32 : FSH_I64;
    FshLaneLoops loops = operator_loops[dtype == FSH_BOOL ? FSH_I32 : dtype][op];
    g_assert(loops.uniform);
    return loops;
}

/* Half a unit away from zero keeps the product clear of the integers, whatever the rounding. */
FSH_INLINE int32_t divide_by_inverse(int32_t a, double inverse)
{
    return (int32_t)((a + copysign(0.5, (double)a)) * inverse);
}

#define BY_UNIFORM(name, exactly, from_quotient)                                                   \
    FSH_VECTORISED static void name(PARAMETERS)                                                    \
    {                                                                                              \
        (void)cs;                                                                                  \
        int32_t b = *(const int32_t *)bs;                                                          \
        const int32_t *a = as;                                                                     \
        int32_t *results = out;                                                                    \
        if (b <= 0) {                                                                              \
            for (int lane = first; lane < end; lane++)                                             \
                results[lane] = exactly(a[lane], b);                                               \
            return;                                                                                \
        }                                                                                          \
        double inverse = 1.0 / b;                                                                  \
        FSH_EACH_LANE (lane, first, end) {                                                         \
            int32_t quotient = divide_by_inverse(a[lane], inverse);                                \
            results[lane] = (from_quotient);                                                       \
        }                                                                                          \
    }
BY_UNIFORM(divide_by_uniform, divide, quotient)
BY_UNIFORM(modulo_by_uniform, modulo, a[lane] - (quotient * b))

FshLaneLoop fsh_uniform_divisor_loop(FshOperator op)
{
    return op == FSH_OP_DIV ? divide_by_uniform : op == FSH_OP_FMOD ? modulo_by_uniform : NULL;
}

static int64_t saturate(double value, FshDType from, FshDType to)
{
    return fsh_value_cast((FshValue){.dtype = from, .real = value}, to).integer;
}

// clang-format off
#define CONVERSIONS(X) \
    X(FSH_VECTORISED, BOOL, int32_t, I32, int32_t, a) \
    X(FSH_VECTORISED, I32, int32_t, BOOL, int32_t, a != 0) \
    X(FSH_VECTORISED, I32, int32_t, I64, int64_t, a) \
    X(FSH_VECTORISED, I32, int32_t, F32, float, a) \
    X(, I64, int64_t, BOOL, int32_t, a != 0) \
    X(, I64, int64_t, I32, int32_t, a) \
    X(, I64, int64_t, F32, float, a) \
    X(, I64, int64_t, F64, double, a) \
    X(, I64, int64_t, U32, uint32_t, a) \
    X(, I64, int64_t, U64, uint64_t, a) \
    X(, U32, uint32_t, I64, int64_t, a) \
    X(, U64, uint64_t, BOOL, int32_t, a != 0) \
    X(, U64, uint64_t, I32, int32_t, a) \
    X(, U64, uint64_t, I64, int64_t, a) \
    X(, U64, uint64_t, U32, uint32_t, a) \
    X(, U64, uint64_t, F32, float, a) \
    X(, U64, uint64_t, F64, double, a) \
    X(FSH_VECTORISED, F16, uint32_t, F32, float, fsh_lane_from_f16(a)) \
    X(FSH_VECTORISED, BF16, uint32_t, F32, float, fsh_bits_float(a << 16)) \
    X(FSH_VECTORISED, F32, float, F16, uint32_t, fsh_lane_to_f16(a)) \
    X(FSH_VECTORISED, F32, float, BF16, uint32_t, fsh_lane_to_bf16(a)) \
    X(, F32, float, I32, int32_t, saturate(a, FSH_F32, FSH_I32)) \
    X(, F32, float, F64, double, a) \
    X(, F64, double, BOOL, int32_t, a != 0) \
    X(, F64, double, I32, int32_t, saturate(a, FSH_F64, FSH_I32)) \
    X(, F64, double, I64, int64_t, saturate(a, FSH_F64, FSH_I64)) \
    X(, F32, float, U32, uint32_t, saturate(a, FSH_F32, FSH_U32)) \
    X(, F64, double, U32, uint32_t, saturate(a, FSH_F64, FSH_U32)) \
    X(, F64, double, U64, uint64_t, saturate(a, FSH_F64, FSH_U64)) \
    X(, F64, double, F32, float, a)

#define DEFINE_CONVERSION(attributes, from, From, to, To, value) \
    DEFINE_LOOPS(attributes, from##_to_##to, To, From, From, value)
CONVERSIONS(DEFINE_CONVERSION)

#define CONVERSION_ROW(attributes, from, From, to, ...) [FSH_##from][FSH_##to] = LOOPS(from##_to_##to),
static const FshLaneLoops conversions[FSH_DTYPE_COUNT][FSH_DTYPE_COUNT] = {CONVERSIONS(CONVERSION_ROW)};

/* Any narrow real can go to f32 and come from f64. The table above has quicker ways for some. */
#define FSH_DTYPE(id, ...) \
    DEFINE_LOOPS(, id##_widened, float, uint32_t, uint32_t, fsh_narrow_to_float(a, FSH_##id)) \
    DEFINE_LOOPS(, id##_narrowed, uint32_t, double, double, fsh_narrow_from_real(a, FSH_##id))
#include "base/dtypes.def"
#undef FSH_DTYPE
#define FSH_DTYPE(id, ...) [FSH_##id] = {LOOPS(id##_widened), LOOPS(id##_narrowed)},
static const struct { FshLaneLoops widen, narrow; } narrow_conversions[] = {
#include "base/dtypes.def"
};

DEFINE_LOOPS(FSH_VECTORISED, copy_narrow, uint32_t, uint32_t, uint32_t, a)
DEFINE_LOOPS(FSH_VECTORISED, copy_wide, uint64_t, uint64_t, uint64_t, a)
// clang-format on

FshLaneLoops fsh_conversion_loops(FshDType from, FshDType to, FshDType *reached)
{
    *reached = to;
    if (conversions[from][to].uniform)
        return conversions[from][to];
    if (from == FSH_F64)
        return narrow_conversions[to].narrow;
    /* The way leads through ever wider dtypes. */
    if (fsh_dtype_is_narrow(from))
        *reached = FSH_F32;
    else if (fsh_dtype_is_real(from) || fsh_dtype_bytes(from) == 8)
        *reached = FSH_F64;
    else
        *reached = from == FSH_BOOL ? FSH_I32 : FSH_I64;
    return conversions[from][*reached].uniform ? conversions[from][*reached]
                                               : narrow_conversions[from].widen;
}

FshLaneLoops fsh_copy_loops(FshDType dtype)
{
    return fsh_slot_bytes(dtype) == 4 ? (FshLaneLoops)LOOPS(copy_narrow)
                                      : (FshLaneLoops)LOOPS(copy_wide);
}

#define DEFINE_SPLAT(name, Type)                                                                   \
    FSH_VECTORISED static void name(PARAMETERS)                                                    \
    {                                                                                              \
        (void)bs, (void)cs;                                                                        \
        Type value = *(const Type *)as;                                                            \
        FSH_EACH_LANE (lane, first, end)                                                           \
            ((Type *)out)[lane] = value;                                                           \
    }
DEFINE_SPLAT(splat_narrow, uint32_t)
DEFINE_SPLAT(splat_wide, uint64_t)

FshLaneLoop fsh_splat_loop(FshDType dtype)
{
    return fsh_slot_bytes(dtype) == 4 ? splat_narrow : splat_wide;
}

FshValue fsh_slot_load(FshDType dtype, const void *slot)
{
    if (fsh_dtype_bytes(dtype) >= 4)
        return fsh_value_load(dtype, slot);
    uint32_t bits = *(const uint32_t *)slot;
    return dtype == FSH_BOOL ? (FshValue){dtype, .integer = bits != 0}
                             : (FshValue){dtype, .real = fsh_narrow_to_float(bits, dtype)};
}

void fsh_slot_store(FshValue value, void *slot)
{
    if (fsh_dtype_is_narrow(value.dtype)) {
        *(uint32_t *)slot = fsh_narrow_from_real(value.real, value.dtype);
    } else {
        value.dtype = value.dtype == FSH_BOOL ? FSH_I32 : value.dtype;
        fsh_value_store(value, slot);
    }
}
