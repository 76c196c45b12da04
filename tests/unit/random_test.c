/* A few hundred random fusions and schedules, run in the simulator. random-runs runs more. */
#include "random_run.h"
#include "random_script.h"
#include "search/trial.h"
#include "session/dispatch.h"
#include "support.h"

enum { BATCH_COUNT = 4, BATCH_SIZE = 75 };

START_TEST(a_random_schedule_runs_right_or_is_refused)
{
    int right = 0;
    int right_after_mend = 0;
    for (int seed = _i * BATCH_SIZE; seed < (_i + 1) * BATCH_SIZE; seed++) {
        g_autofree char *text = fsh_random_script((uint64_t)seed, FSH_RANDOM_SCHEDULED);
        g_autoptr(GString) script = g_string_new(text);
        g_autoptr(FshSession) session = fsh_test_session(text);
        g_autoptr(GError) error = NULL;
        if (fsh_mend_script(session, script, &error) &&
            fsh_check_and_run(session, "run sim", &error)) {
            right++;
            right_after_mend += script->len > strlen(text);
        } else if (!fsh_is_refusal(error) && error->code != FSH_ERROR_INCONCLUSIVE) {
            ck_abort_msg("seed %d: %.500s\n%.3000s", seed, error->message, script->str);
        }
    }
    ck_assert_int_gt(right, BATCH_SIZE * 2 / 3);
    ck_assert_int_gt(right_after_mend, 0);
}
END_TEST

#define CHAIN "input X f32[6, 6]\nA = exp(X)\nY = -A\noutput Y\n"

/* Each check is given the answers of another schedule than the one that was lowered. */
START_TEST(the_checks_of_agreement_can_fail)
{
    static const struct {
        bool (*check)(FshSession *lowered, FshSession *asked, GError **error);
        const char *lowered;
        const char *asked;
        const char *message;
    } cases[] = {
        {fsh_check_dims, CHAIN, CHAIN "inline_most; parallelize A 0 TIDx; parallelize Y 0 TIDy",
         "has no dims"},
        {fsh_check_dims, CHAIN, CHAIN "parallelize Y 0 TIDx", "not the shape"},
        {fsh_check_loops, CHAIN, CHAIN "inline_at A 1", "disagree; see Y[0] and A[0]"},
        {fsh_check_loops, CHAIN "inline_most", CHAIN "inline_at A 1",
         "disagree; see Y[1] and A[1]"},
        {fsh_check_loops, CHAIN "split Y 0 2", CHAIN "split Y 0 3", "promoted extent"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FshSession) lowered = fsh_test_session(cases[i].lowered);
        g_autoptr(FshSession) asked = fsh_test_session(cases[i].asked);
        g_autoptr(GError) error = NULL;
        ck_assert(cases[i].check(lowered, lowered, NULL));
        ck_assert(!cases[i].check(lowered, asked, &error));
        fsh_assert_contains(error->message, cases[i].message);
    }
}
END_TEST

START_TEST(a_mended_script_fails_its_check_without_the_mends)
{
    const char *text = CHAIN "parallelize A 0 TIDx\n";
    g_autoptr(GString) script = g_string_new(text);
    g_autoptr(FshSession) session = fsh_test_session(text);
    ck_assert(!fsh_check_lowers_strictly(text, NULL));
    ck_assert(fsh_mend_script(session, script, NULL));
    ck_assert_str_eq(script->str + strlen(text), "memory A shared\n");
}
END_TEST

START_TEST(auto_schedules_every_random_definition)
{
    for (int seed = _i * BATCH_SIZE; seed < (_i + 1) * BATCH_SIZE; seed++) {
        g_autofree char *script = fsh_random_script((uint64_t)seed, FSH_RANDOM_DEFINITION);
        g_autoptr(FshSession) session = fsh_test_session(script);
        g_autoptr(GError) error = NULL;
        if ((!fsh_session_run(session, "auto", NULL, NULL, &error) ||
             !fsh_check_and_run(session, "run sim", &error)) &&
            error->code != FSH_ERROR_INCONCLUSIVE)
            ck_abort_msg("seed %d: %.500s\n%.3000s", seed, error->message, script);
    }
}
END_TEST

/* Otherwise the tests above would show little. */
START_TEST(a_planted_fault_is_found_in_many_of_them)
{
    int found = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        g_autofree char *script = fsh_random_script(seed, FSH_RANDOM_SCHEDULED);
        g_autoptr(FshSession) session = fsh_test_session(script);
        fsh_test_text(session, "set strict off; set pass.predicates off");
        g_autoptr(GError) error = NULL;
        found += !fsh_try_statement(session, session, "run sim", &error) &&
                 !fsh_is_refusal(error) && error->code != FSH_ERROR_INCONCLUSIVE;
    }
    ck_assert_int_ge(found, 8);
}
END_TEST

START_TEST(a_seed_gives_one_script_and_its_definition_comes_first)
{
    g_autofree char *script = fsh_random_script(7, FSH_RANDOM_SCHEDULED);
    g_autofree char *again = fsh_random_script(7, FSH_RANDOM_SCHEDULED);
    g_autofree char *definition = fsh_random_script(7, FSH_RANDOM_DEFINITION);
    ck_assert_str_eq(script, again);
    ck_assert(g_str_has_prefix(script, definition));
}
END_TEST

void fsh_add_random_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_random_schedule_runs_right_or_is_refused, 0, BATCH_COUNT);
    tcase_add_loop_test(tests, auto_schedules_every_random_definition, 0, BATCH_COUNT);
    tcase_add_test(tests, the_checks_of_agreement_can_fail);
    tcase_add_test(tests, a_mended_script_fails_its_check_without_the_mends);
    tcase_add_test(tests, a_planted_fault_is_found_in_many_of_them);
    tcase_add_test(tests, a_seed_gives_one_script_and_its_definition_comes_first);
}
