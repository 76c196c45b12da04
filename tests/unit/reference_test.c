/* The reference's values, and its bounds: wide enough for any right answer, and no wider. */
#include <math.h>

#include "base/reals.h"
#include "random_script.h"
#include "reference/pointwise.h"
#include "running/inputs.h"
#include "support.h"

static FshArray *values_of(FshSession *session, const FshTensor *tensor)
{
    g_autoptr(GError) error = NULL;
    FshTensor *wanted = (FshTensor *)tensor;
    g_autoptr(FshReference) reference =
        fsh_session_evaluate(session, (FshTensorList){&wanted, 1, 1}, &error);
    ck_assert_msg(reference, "%s", error ? error->message : "");
    return fsh_reference_array(reference, tensor, NULL);
}

/* X is [[0, 1, 2], [3, 4, 5]]. */
static const char *const definitions[][2] = {
    {"Y = permute(X, [1, 0])", "0 3 1 4 2 5"},
    {"Y = reshape(transpose(X, 0, 1), [2, 3])", "0 3 1 4 2 5"},
    {"Y = pad(slice(X, [1, 1], [2, 3]), [1, -1, 0, 1], value=9)", "9 4 9 9"},
    {"Y = cat([X, slice(X, [0, 0], [2, 0]), -X - 1], 1)", "0 1 2 -1 -2 -3 3 4 5 -4 -5 -6"},
    {"Y = squeeze(sum(X, [1], keepdim=true), [1]) + full([2], 0.5, f32)", "3.5 12.5"},
    {"Y = expand(max(X, [0], keepdim=true), [2, 3]) - X", "3 3 3 0 0 0"},
    {"Y = prod(X + 1, [0]) * min(X + 2, [0, 1])", "8 20 36"},
    {"Y = matmul(X, transpose(X, 0, 1))", "5 14 14 50"},
    {"A, B, N = welford(X, [1]); Y = A * 100 + B * 10 + N", "123 423"},
    {"Y = index_select(X, iota(2, 2, -2, i32), 1)", "2 0 5 3"},
    {"Y = gather(X, cast(X > 2, i64) * 2, 1)", "0 0 0 5 5 5"},
    {"Y = cast(cast(X + 256, bf16), i32)", "256 256 258 260 260 260"},
    {"Y = sum(slice(X, [0, 1], [2, 1]), [1])", "0 0"},
    {"S = sum(X, [1]); output S; split S 1 2; Y = rfactor(S, [2])", "1 2 7 5"},
    {"S = sum(X, [0, 1]); output S; merge S 0; split S 0 4; Y = rfactor(S, [0])", "4 6 2 3"},
};

START_TEST(each_kind_of_operation_has_its_value)
{
    const char *lines = definitions[_i][0];
    g_autofree char *script = g_strconcat("X = reshape(iota(6, 0, 1, f32), [2, 3]);", lines,
                                          strstr(lines, "output") ? "" : ";output Y", NULL);
    g_autoptr(FshSession) session = fsh_test_session(script);
    g_autoptr(FshArray) array = values_of(session, fsh_test_tensor(session, "Y"));
    g_autoptr(GString) text = g_string_new(NULL);
    for (int64_t i = 0; i < array->count; i++)
        g_string_append_printf(text, "%s%g", i ? " " : "",
                               fsh_value_cast(fsh_array_get(array, i), FSH_F64).real);
    ck_assert_str_eq(text->str, definitions[_i][1]);
}
END_TEST

static const char *const workloads[] = {
    "input X f32[7, 1000]; Y = softmax(X, 1)",
    "input X f32[5, 512]; input W f32[512]; Y = layer_norm(X, W, W)",
    "input X bf16[70, 130]; input W bf16[130, 65]; Y = cast(matmul(X, W), f32)",
    "input X f32[3, 300]; Y = floor(gelu(X) * 10) + sum(X, [1], keepdim=true)",
    "input X i32[50]; Y = cast(X * X, f64)",
};

START_TEST(one_wrong_element_is_caught)
{
    g_autofree char *script = g_strconcat(workloads[_i], ";output Y", NULL);
    g_autoptr(FshSession) session = fsh_test_session(script);
    const FshTensor *output = fsh_test_tensor(session, "Y");
    g_autoptr(FshArray) array = values_of(session, output);
    const FshReference *reference = fsh_session_reference(session, NULL);
    ck_assert_int_eq(fsh_reference_compare(reference, output, array).counts[FSH_WRONG], 0);

    int64_t last = array->count - 1;
    FshValue value = fsh_array_get(array, last);
    value.real *= 1.02;
    fsh_array_set(array, last, value);
    FshComparison comparison = fsh_reference_compare(reference, output, array);
    ck_assert_int_eq(comparison.counts[FSH_WRONG], 1);
    ck_assert_int_eq(comparison.coordinates[0], array->shape[0] - 1);
    fsh_array_set(array, 0, (FshValue){FSH_F64, .real = NAN});
    ck_assert_int_eq(fsh_reference_compare(reference, output, array).counts[FSH_WRONG], 2);
}
END_TEST

static double awkward_number(GRand *random)
{
    static const double special[] = {0, 1, -1, 2, 0.5, 3, 88.7, -104, 1e-40, 3e38, INFINITY, NAN};
    if (g_rand_int_range(random, 0, 4) == 0)
        return special[g_rand_int_range(random, 0, G_N_ELEMENTS(special))];
    return g_rand_double_range(random, -4, 4);
}

/* Chains of random operators are computed in the dtype itself, beside their estimates. */
START_TEST(an_estimate_admits_what_the_dtype_computes)
{
    enum { POOL = 6 };
    FshDType dtype = _i ? FSH_F64 : FSH_F32;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    FshValue values[POOL];
    FshEstimate estimates[POOL];
    int judged = 0;
    for (int step = 0; step < 300000; step++) {
        int at = step % POOL;
        if (step < POOL || g_rand_int_range(random, 0, 4) == 0 || isinf(estimates[at].radius)) {
            values[at] = fsh_value_cast((FshValue){FSH_F64, .real = awkward_number(random)}, dtype);
            estimates[at] = fsh_exact_estimate(values[at]);
            continue;
        }
        FshOperator op = g_rand_int_range(random, FSH_OP_NEG, FSH_FIRST_KERNEL_OPERATOR);
        if (!fsh_operator_info(op)->cuda_real || op == FSH_OP_WHERE)
            continue;
        FshValue operands[3];
        FshEstimates bounds[3];
        for (int i = 0; i < 3; i++) {
            int from = g_rand_int_range(random, 0, POOL);
            operands[i] = values[from];
            fsh_set_estimate(&bounds[i], 0, estimates[from]);
        }
        FshValue value = fsh_operator_apply(op, operands, dtype);
        FshEstimates results;
        fsh_apply_to_run(op, dtype, (const FshEstimates *[]){&bounds[0], &bounds[1], &bounds[2]}, 1,
                         &results);
        FshEstimate estimate = fsh_estimate_at(&results, 0);
        FshDType through = step % 7 ? (int)dtype : g_rand_int_range(random, 0, FSH_U32);
        values[at] = fsh_value_cast(fsh_value_cast(value, through), dtype);
        estimates[at] =
            fsh_estimate_cast(fsh_estimate_cast(estimate, value.dtype, through), through, dtype);
        judged += estimates[at].radius < 1e-3;
        if (!fsh_estimate_admits(estimates[at], values[at]))
            ck_abort_msg("%s(%a, %a) as %s gives %a, not within %a of %a",
                         fsh_operator_info(op)->name, operands[0].real, operands[1].real,
                         fsh_dtype_name(through), values[at].real, estimates[at].radius,
                         estimates[at].real);
    }
    ck_assert_int_gt(judged, 130000);
}
END_TEST

static bool are_near(double a, double b, double slack)
{
    return fsh_real_distance(a, b) <= (isfinite(slack) ? slack : 0);
}

/* The vector formulas may not widen a radius, nor narrow it. */
START_TEST(a_run_gets_the_rule_of_each_element)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (FshOperator op = FSH_OP_NEG; op < FSH_OPERATOR_COUNT; op++) {
        for (int turn = 0; turn < 40 && fsh_operator_info(op)->cuda_real && op != FSH_OP_WHERE;
             turn++) {
            FshEstimates runs[3];
            FshEstimates results;
            for (int k = 0; k < 3; k++)
                for (int i = 0; i < FSH_RUN_LENGTH; i++)
                    fsh_set_estimate(
                        &runs[k], i,
                        (FshEstimate){.real = (float)(awkward_number(random) * (1 + turn % 4)),
                                      i % 3 ? ldexp(1, g_rand_int_range(random, -20, 2)) : 0});
            fsh_apply_to_run(op, FSH_F32, (const FshEstimates *[]){&runs[0], &runs[1], &runs[2]},
                             FSH_RUN_LENGTH - turn, &results);
            for (int i = 0; i < FSH_RUN_LENGTH - turn; i++) {
                FshEstimate operands[3];
                for (int k = 0; k < 3; k++)
                    operands[k] = fsh_estimate_at(&runs[k], i);
                FshEstimate rule = fsh_estimate_apply(op, FSH_F32, operands);
                FshEstimate got = fsh_estimate_at(&results, i);
                double noise =
                    1e-12 * (fabs(rule.real) + (op == FSH_OP_GELU ? fabs(operands[0].real) : 0));
                /* The rule loses a radius that is below the last place of its operand. */
                if (fabs(operands[0].real) > 1e9 || fabs(operands[1].real) > 1e9)
                    continue;
                if (!are_near(got.real, rule.real, noise) ||
                    !are_near(got.radius, rule.radius, noise + 1e-6 * rule.radius))
                    ck_abort_msg("%s(%g +- %g, %g +- %g) is %.17g +- %g, not %.17g +- %g",
                                 fsh_operator_info(op)->name, operands[0].real, operands[0].radius,
                                 operands[1].real, operands[1].radius, got.real, got.radius,
                                 rule.real, rule.radius);
            }
        }
    }
}
END_TEST

START_TEST(every_half_converts_in_a_run_as_it_does_alone)
{
    FshDType dtype = _i ? FSH_BF16 : FSH_F16;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        uint16_t halves[2] = {(uint16_t)bits, (uint16_t)(bits + 1)};
        double values[2];
        fsh_load_reals(dtype, halves, 1, 2, values);
        double tie = values[0] / 2 + values[1] / 2;
        double near[] = {values[0],          tie,
                         nextafter(tie, 0),  nextafter(tie, INFINITY),
                         values[0] * 1.0004, values[0] * 1e300};
        uint16_t stored[G_N_ELEMENTS(near)];
        fsh_store_reals(dtype, near, G_N_ELEMENTS(near), stored);
        bool is_right = fsh_real_distance(values[0], fsh_narrow_to_float(bits, dtype)) == 0;
        for (size_t i = 0; i < G_N_ELEMENTS(near); i++)
            is_right &= stored[i] == fsh_narrow_from_real(near[i], dtype);
        if (!is_right)
            ck_abort_msg("%s bits %x", fsh_dtype_name(dtype), bits);
    }
}
END_TEST

/* Stored whole, the products would need 16 GiB. */
START_TEST(a_matmul_does_not_store_its_products)
{
    g_autoptr(FshSession) session =
        fsh_test_session("A = full([1024, 1024], 1, f32) * iota(1024, 0, 1, f32);"
                         "Y = matmul(A + unsqueeze(iota(1024, 0, 0, f32), 1), A); output Y");
    const FshReference *reference = fsh_session_reference(session, NULL);
    FshEstimate corner =
        fsh_reference_element(reference, fsh_test_tensor(session, "Y"), (int64_t[]){1023, 3});
    ck_assert(corner.real == 1023 * 512 * 3);
}
END_TEST

START_TEST(a_schedule_leaves_the_reference_as_it_was)
{
    for (uint64_t seed = 0; seed < 150; seed++) {
        g_autofree char *definition = fsh_random_script(seed, FSH_RANDOM_DEFINITION);
        g_autofree char *script = fsh_random_script(seed, FSH_RANDOM_SCHEDULED);
        g_autoptr(FshSession) plain = fsh_test_session(definition);
        g_autoptr(FshSession) scheduled = fsh_test_session(script);
        const char *binds = strstr(script, "\nbind ");
        fsh_test_text(plain, binds ? binds : "");
        const FshReference *reference = fsh_session_reference(plain, NULL);
        ck_assert(!reference == !fsh_session_reference(scheduled, NULL));
        FshTensorList outputs = fsh_session_fusion(plain)->outputs;
        for (int i = 0; reference && i < outputs.count; i++) {
            g_autoptr(FshArray) values =
                values_of(scheduled, fsh_session_fusion(scheduled)->outputs.items[i]);
            ck_assert_msg(
                !fsh_reference_compare(reference, outputs.items[i], values).counts[FSH_WRONG],
                "%.3000s", script);
        }
    }
}
END_TEST

void fsh_add_reference_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_kind_of_operation_has_its_value, 0, G_N_ELEMENTS(definitions));
    tcase_add_loop_test(tests, one_wrong_element_is_caught, 0, G_N_ELEMENTS(workloads));
    tcase_add_loop_test(tests, an_estimate_admits_what_the_dtype_computes, 0, 2);
    tcase_add_test(tests, a_run_gets_the_rule_of_each_element);
    tcase_add_loop_test(tests, every_half_converts_in_a_run_as_it_does_alone, 0, 2);
    tcase_add_test(tests, a_matmul_does_not_store_its_products);
    tcase_add_test(tests, a_schedule_leaves_the_reference_as_it_was);
}
