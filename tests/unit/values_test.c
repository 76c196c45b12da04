/* Dtypes, arrays and the operators on single values. */
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "ir/arithmetic.h"
#include "ir/operator.h"
#include "support.h"

static FshValue real(FshDType dtype, double value)
{
    return (FshValue){dtype, .real = value};
}

static int64_t on_integers(FshOperator op, FshDType dtype, int64_t a, int64_t b)
{
    FshValue operands[] = {{dtype, .integer = a}, {dtype, .integer = b}};
    return fsh_operator_apply(op, operands, dtype).integer;
}

START_TEST(halves_round_to_the_nearest_even)
{
    FshDType dtype = _i ? FSH_BF16 : FSH_F16;
#define widen(bits) fsh_narrow_to_float(bits, dtype)
#define narrow(real) (uint16_t) fsh_narrow_from_real(real, dtype)
    int wrong = 0;
    for (uint16_t bits = 0; isfinite(widen(bits + 1)); bits++) {
        double low = widen(bits);
        double middle = (low + widen(bits + 1)) / 2;
        wrong += narrow(low) != bits || narrow(-low) != (bits | 0x8000);
        wrong += narrow(middle) != bits + bits % 2;
        wrong += narrow(nextafter(middle, 0)) != bits;
        wrong += narrow(nextafter(middle, INFINITY)) != bits + 1;
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert(isnan(widen(narrow(NAN))));
    ck_assert(widen(narrow(-1e300)) == -INFINITY);
    ck_assert(widen(narrow(1e-300)) == 0);
}
END_TEST

START_TEST(casts_are_those_of_cuda)
{
    ck_assert(fsh_round_real(65519, FSH_F16) == 65504);
    ck_assert(fsh_round_real(65520, FSH_F16) == INFINITY);
    ck_assert(fsh_round_real(3.14159, FSH_BF16) == 3.140625);
    ck_assert_int_eq(fsh_value_cast(real(FSH_F32, -2.9), FSH_I32).integer, -2);
    ck_assert_int_eq(fsh_value_cast(real(FSH_F32, 1e20), FSH_I32).integer, INT32_MAX);
    ck_assert_int_eq(fsh_value_cast(real(FSH_F64, -INFINITY), FSH_I64).integer, INT64_MIN);
    ck_assert_int_eq(fsh_value_cast(real(FSH_F32, NAN), FSH_I32).integer, 0);
    ck_assert_int_eq(fsh_value_cast(real(FSH_F32, 0.25), FSH_BOOL).integer, 1);
    ck_assert_int_eq(fsh_value_cast((FshValue){FSH_I64, .integer = 0x1ffffffff}, FSH_I32).integer,
                     -1);
}
END_TEST

START_TEST(integers_wrap_and_never_trap)
{
    ck_assert_int_eq(on_integers(FSH_OP_ADD, FSH_I32, INT32_MAX, 1), INT32_MIN);
    ck_assert_int_eq(on_integers(FSH_OP_DIV, FSH_I32, INT32_MIN, -1), INT32_MIN);
    ck_assert_int_eq(on_integers(FSH_OP_DIV, FSH_I64, INT64_MIN, -1), INT64_MIN);
    ck_assert_int_eq(on_integers(FSH_OP_FMOD, FSH_I64, INT64_MIN, -1), 0);
    ck_assert_int_eq(on_integers(FSH_OP_DIV, FSH_I64, 7, 0), 0);
    ck_assert_int_eq(on_integers(FSH_OP_DIV, FSH_I64, -7, 2), -3);
    ck_assert_int_eq(on_integers(FSH_OP_REMAINDER, FSH_I64, -7, 2), 1);
    ck_assert_int_eq(on_integers(FSH_OP_CEIL_DIV, FSH_I64, INT64_MAX, 2), INT64_MAX / 2 + 1);
    ck_assert_int_eq(on_integers(FSH_OP_POW, FSH_I64, 3, 39), 4052555153018976267);
    ck_assert_int_eq(on_integers(FSH_OP_POW, FSH_I64, -1, -3), -1);
    ck_assert_int_eq(on_integers(FSH_OP_POW, FSH_I64, 2, -1), 0);
    ck_assert_int_eq(on_integers(FSH_OP_ADD, FSH_BOOL, 1, 1), 1);
    ck_assert_int_eq(on_integers(FSH_OP_BIT_NOT, FSH_BOOL, 1, 0), 0);
    ck_assert_int_eq(fsh_operator_identity(FSH_OP_MAXIMUM, FSH_I32).integer, INT32_MIN);
    ck_assert_int_eq(fsh_operator_identity(FSH_OP_MAXIMUM, FSH_BOOL).integer, 0);
}
END_TEST

START_TEST(draws_are_uniform_and_streams_are_unrelated)
{
    enum { COUNT = 40000 };
    double mean = 0;
    double covariance = 0;
    for (int i = 0; i < COUNT; i++) {
        mean += fsh_random_draw(0, i) / COUNT;
        covariance += (fsh_random_draw(0, i) - 0.5) * (fsh_random_draw(1, i) - 0.5) / COUNT;
    }
    ck_assert_double_eq_tol(mean, 0.5, 0.006);
    ck_assert_double_eq_tol(covariance, 0, 0.002);
}
END_TEST

START_TEST(an_array_beyond_memory_is_refused)
{
    static const int64_t shapes[][2] = {{1LL << 40, 1LL << 40}, {1 << 24, 1 << 24}};
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(fsh_array_new(FSH_F32, 2, shapes[_i], &error));
    fsh_assert_contains(error->message, _i ? "MiB are free" : "than 64 bits can count");
    g_autoptr(FshArray) empty = fsh_array_new(FSH_F32, 3, (int64_t[]){INT64_MAX, 8, 0}, NULL);
    ck_assert_int_eq(empty->count, 0);
}
END_TEST

START_TEST(an_array_beyond_the_address_space_is_refused)
{
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    g_autofree char *status = NULL;
    ck_assert(g_file_get_contents("/proc/self/statm", &status, NULL, NULL));
    rlim_t in_use = g_ascii_strtoull(status, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    setrlimit(RLIMIT_AS, &(struct rlimit){in_use + (256 << 20), before.rlim_max});
    g_autoptr(GError) error = NULL;
    g_autoptr(FshArray) array = fsh_array_new(FSH_F64, 1, (int64_t[]){64 << 20}, &error);
    setrlimit(RLIMIT_AS, &before);
    ck_assert_ptr_null(array);
    fsh_assert_contains(error->message, "needs 512 MiB");
}
END_TEST

void fsh_add_values_tests(TCase *tests)
{
    tcase_add_loop_test(tests, halves_round_to_the_nearest_even, 0, 2);
    tcase_add_test(tests, casts_are_those_of_cuda);
    tcase_add_test(tests, integers_wrap_and_never_trap);
    tcase_add_test(tests, draws_are_uniform_and_streams_are_unrelated);
    tcase_add_loop_test(tests, an_array_beyond_memory_is_refused, 0, 2);
    tcase_add_test(tests, an_array_beyond_the_address_space_is_refused);
}
