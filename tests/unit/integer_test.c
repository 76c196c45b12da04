/* Integers wrap, divide and shift alike in the reference, the simulator and the CUDA. Each operator
 * meets every pair of edge values, and is held against arithmetic in 128 bits. */
#include "running/inputs.h"
#include "running/run.h"
#include "session/gpu.h"
#include "support.h"

typedef __int128 Wide;

static Wide floor_of(Wide a, Wide b)
{
    Wide quotient = a / b;
    return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

static const char *const expressions[] = {
    "A + B",
    "A - B",
    "A * B",
    "-A + abs(B)",
    "trunc_div(A, B)",
    "A // B",
    "A % B",
    "fmod(A, B)",
    "ceil_div(A, B)",
    "bitwise_left_shift(A, B)",
    "bitwise_right_shift(A, B)",
    "cast(A + 1 > A, $T) + B",
};

static Wide wrapped(Wide value, FshDType dtype)
{
    return dtype == FSH_I32 ? (Wide)(int32_t)(uint32_t)value : (Wide)(int64_t)(uint64_t)value;
}

static Wide expected_value(int expression, Wide a, Wide b, FshDType dtype)
{
    bool shifts_out = b < 0 || b > 63;
    Wide top = a >= 0 && b > 0 ? a + b - 1 : wrapped(a + b - 1, FSH_I64);
    const Wide values[] = {
        a + b,
        a - b,
        a * b,
        -a + (b < 0 ? -b : b),
        b ? a / b : 0,
        b ? floor_of(a, b) : 0,
        b ? a - floor_of(a, b) * b : 0,
        b ? a % b : 0,
        b ? top / b : 0,
        shifts_out ? 0 : a * ((Wide)1 << b),
        floor_of(a, (Wide)1 << (shifts_out ? 64 : b)),
        (wrapped(a + 1, dtype) > a) + b,
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(values) == G_N_ELEMENTS(expressions));
    return wrapped(values[expression], dtype);
}

static void check_outputs(FshSession *session, FshArray *const *pairs)
{
    for (int k = 0; k < (int)G_N_ELEMENTS(expressions); k++) {
        bool is_from_reference;
        const FshTensor *output = fsh_session_fusion(session)->outputs.items[k];
        g_autoptr(FshArray) got = fsh_last_run_values(session, output, &is_from_reference, NULL);
        ck_assert(got && !is_from_reference);
        for (int64_t i = 0; i < got->count; i++) {
            int64_t a = fsh_array_get(pairs[0], i).integer;
            int64_t b = fsh_array_get(pairs[1], i).integer;
            int64_t value = fsh_array_get(got, i).integer;
            if (value != expected_value(k, a, b, got->dtype))
                ck_abort_msg("%s of %" G_GINT64_FORMAT " and %" G_GINT64_FORMAT
                             " gives %" G_GINT64_FORMAT,
                             expressions[k], a, b, value);
        }
    }
}

START_TEST(edge_values_give_one_result_everywhere)
{
    FshDType dtype = _i ? FSH_I64 : FSH_I32;
    int64_t most = _i ? INT64_MAX : INT32_MAX;
    const int64_t edges[] = {0,  1,  -1, 2,  3,    -3,       7,     -7,
                             31, 32, 63, 64, most, most - 1, -most, -most - 1};
    const int64_t side = G_N_ELEMENTS(edges);
    g_autoptr(GString) script = g_string_new("input A $T[N=256]; input B $T[N]\n");
    for (size_t k = 0; k < G_N_ELEMENTS(expressions); k++)
        g_string_append_printf(script, "Y%zu = %s; output Y%zu\n", k, expressions[k], k);
    g_string_append(script, "auto\n");
    g_string_replace(script, "$T", fsh_dtype_name(dtype), 0);

    g_autoptr(FshArray) a = fsh_array_new(dtype, 1, (int64_t[]){side * side}, NULL);
    g_autoptr(FshArray) b = fsh_array_new(dtype, 1, a->shape, NULL);
    for (int64_t i = 0; i < a->count; i++) {
        fsh_array_set(a, i, (FshValue){FSH_I64, .integer = edges[i / side]});
        fsh_array_set(b, i, (FshValue){FSH_I64, .integer = edges[i % side]});
    }
    g_autoptr(FshSession) session = fsh_test_session(script->str);
    fsh_session_load(session, fsh_test_tensor(session, "A"), a);
    fsh_session_load(session, fsh_test_tensor(session, "B"), b);
    fsh_assert_contains(fsh_test_text(session, "run sim"), "matches");
    check_outputs(session, (FshArray *[]){a, b});
    if (!fsh_gpu_is_usable(fsh_session_gpu(session)))
        return;
    fsh_assert_contains(fsh_test_text(session, "run cuda"), "matches");
    check_outputs(session, (FshArray *[]){a, b});
}
END_TEST

void fsh_add_integer_tests(TCase *tests)
{
    tcase_add_loop_test(tests, edge_values_give_one_result_everywhere, 0, 2);
}
