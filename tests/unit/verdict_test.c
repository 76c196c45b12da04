/* The verdict's second step, which judges each operation from the operands that it had. */
#include "random_script.h"
#include "running/inputs.h"
#include "running/simulate.h"
#include "running/verdict.h"
#include "session/dispatch.h"
#include "support.h"

enum { BATCH_COUNT = 2, USUAL_BATCH = 75 };

/* False if the schedule is refused. `spoil` may change the memory after the run. */
static bool judge(FshArena *arena, FshSession *session, FshVerdict *verdict,
                  void (*spoil)(const FshProgram *, FshGlobalMemory *))
{
    const FshProgram *program = fsh_launchable_program(session, NULL, NULL);
    g_autoptr(FshGlobalMemory) memory = program ? fsh_session_memory(session, program, NULL) : NULL;
    if (!memory)
        return false;
    g_autoptr(GError) error = NULL;
    const FshArray *const *observed;
    *verdict = (FshVerdict){0};
    ck_assert(fsh_simulate(session, program, memory, false, NULL));
    if (spoil)
        spoil(program, memory);
    if (!fsh_judge_by_operation(&(FshFinishedRun){arena, session, program, .memory = memory},
                                verdict, &observed, &error))
        ck_abort_msg("%.500s", error->message);
    return true;
}

/* Few of them need the step, so here it is forced. FSH_PROBED_SEEDS asks for more. */
START_TEST(no_operation_of_a_right_kernel_is_wrong)
{
    const char *asked = g_getenv("FSH_PROBED_SEEDS");
    int seeds = asked ? (int)strtol(asked, NULL, 10) / BATCH_COUNT : USUAL_BATCH;
    int judged = 0;
    for (int seed = 0; seed < seeds; seed++) {
        g_autofree char *script =
            fsh_random_script((uint64_t)seed, _i ? FSH_RANDOM_DEFINITION : FSH_RANDOM_SCHEDULED);
        g_autoptr(FshSession) session = fsh_test_session(script);
        fsh_session_run(session, _i ? "auto" : "mend", NULL, NULL, NULL);
        g_autoptr(FshArena) arena = fsh_arena_new();
        FshVerdict verdict;
        if (!judge(arena, session, &verdict, NULL))
            continue;
        judged += verdict.outcome == FSH_MATCHES;
        if (verdict.outcome != FSH_MATCHES && verdict.outcome != FSH_BOUNDS_TOO_WIDE)
            ck_abort_msg("seed %d: %s is %a, not within %a of %a\n%.3000s", seed,
                         verdict.culprit.tensor->name, verdict.culprit.got.real,
                         verdict.culprit.expected.radius, verdict.culprit.expected.real, script);
    }
    ck_assert_int_gt(judged, seeds / 2);
}
END_TEST

/* Each lane has moments of its own, and so its own scale for the row. */
START_TEST(what_threads_derive_from_a_welford_may_differ_between_them)
{
    g_autoptr(FshSession) session = fsh_test_session(
        "input X f32[16, 4, 64]; input W f32[64]; Y = layer_norm(X, W, W); output Y\n"
        "merge Y_1 0; split Y_1 -1 32; split Y_1 -2 3; propagate Y_1\n"
        "A, V, N = rfactor([Y_1, Y_2, Y_3], [1])\n"
        "parallelize A -1 TIDx; parallelize A -2 BIDx; parallelize_like A; inline_most; mend");
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshVerdict verdict;
    ck_assert(judge(arena, session, &verdict, NULL));
    ck_assert_int_eq(verdict.outcome, FSH_MATCHES);
}
END_TEST

/* The order of the updates decides whether a thread's M2 of a row with infinities is inf or NaN. */
START_TEST(threads_may_disagree_about_the_variance_of_infinities)
{
    g_autoptr(FshSession) session = fsh_test_session(
        "input A i64[24, 32] strides=[64, 2]; input B i64[3, 32] strides=[0, 0]\n"
        "R = reciprocal(cat([B, A], 0)); V, M = var_mean(R, [1]); output V M; auto");
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshVerdict verdict;
    ck_assert(judge(arena, session, &verdict, NULL));
    ck_assert_int_ne(verdict.outcome, FSH_MISMATCH);
}
END_TEST

static void spoil_output(const FshProgram *program, FshGlobalMemory *memory)
{
    FSH_EACH (buffer, program->buffers)
        if (buffer->role == FSH_BUFFER_OUTPUT)
            *(float *)fsh_global_bytes(memory, buffer) *= 1.001F;
}

START_TEST(a_right_second_run_does_not_excuse_the_first)
{
    g_autoptr(FshSession) session =
        fsh_test_session("input X f32[4, 40]; Y = softmax(X, 1); output Y");
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshVerdict verdict;
    ck_assert(judge(arena, session, &verdict, spoil_output));
    ck_assert_int_eq(verdict.outcome, FSH_NOT_REPEATED);
}
END_TEST

/* Elements whose roundings do not cancel, or whose partial sums are large in some orders. */
static const char *const summands[] = {
    "Z * 0 + 0.1",
    "Z * 0 + where(I % 2 == 0, 0.3, -0.3001)",
    "Z * 0 + where(I == 0, 1, 1e-8)",
    "Z * 0 + cast(I, f32) * 1.1",
    "Z + where(I < 60000, 1000.1, -999.9)",
    "Z + where(I % 256 < 128, 1000.1, -999.9)",
};
static const char *const reductions[] = {"Y = sum(X, [0]); output Y",
                                         "Y, M, N = welford(X, [0]); output Y M"};
static const char *const orders[] = {
    "inline_most",
    "split Y 0 256; parallelize Y 1 TIDx; propagate Y; parallelize_like Y; inline_most",
    "split Y 0 100 outer; parallelize Y 0 TIDx; propagate Y; parallelize_like Y; inline_most",
    "split Y 0 50; parallelize Y 0 BIDx; propagate Y; parallelize_like Y; inline_most",
    "split Y 0 7; reorder Y 1:0; propagate Y; inline_most",
    "auto",
};

START_TEST(a_long_sum_of_any_pattern_matches_in_any_order)
{
    for (size_t order = 0; order < G_N_ELEMENTS(orders); order++) {
        g_autofree char *script =
            g_strdup_printf("input Z f32[120000]; I = iota(120000); X = %s; %s\n%s",
                            summands[_i / 2], reductions[_i % 2], orders[order]);
        g_autoptr(FshSession) session = fsh_test_session(script);
        g_autoptr(GError) error = NULL;
        /* Where a sum cancels to its own rounding error, that is all there is to say. */
        if (!fsh_session_run(session, "run sim", NULL, NULL, &error) &&
            !(error->code == FSH_ERROR_INCONCLUSIVE && strstr(script, "-0.3001")))
            ck_abort_msg("%.500s\n%s", error->message, script);
    }
}
END_TEST

void fsh_add_verdict_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_operation_of_a_right_kernel_is_wrong, 0, BATCH_COUNT);
    tcase_add_test(tests, what_threads_derive_from_a_welford_may_differ_between_them);
    tcase_add_test(tests, threads_may_disagree_about_the_variance_of_infinities);
    tcase_add_test(tests, a_right_second_run_does_not_excuse_the_first);
    tcase_add_loop_test(tests, a_long_sum_of_any_pattern_matches_in_any_order, 0,
                        G_N_ELEMENTS(summands) * G_N_ELEMENTS(reductions));
}
