/* Each round of splitting and merging doubles an index that is written out as a tree. A walk that
 * forgets what it has seen does not finish these. */
#include "support.h"

enum { ROUNDS = 60 };

static const char pointwise[] = "input X f32[4, 120]; A = -X; B = exp(A); Y = B + 1; output Y";

/* Splits and merges of the tensor's axis 1 that do not undo each other. */
static void tangle(FshSession *session, const char *tensor, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        g_autofree char *round = g_strdup_printf("split %s 1 %d; reorder %s 1:2; merge %s 1",
                                                 tensor, 3 + i % 3, tensor, tensor);
        fsh_test_text(session, round);
    }
}

static void assert_runs(FshSession *session)
{
    fsh_assert_contains(fsh_test_text(session, "run sim"), "matches the reference");
}

static const struct {
    const char *definition;
    const char *tangled;
    const char *schedule;
} schedules[] = {
    {pointwise, "Y", "propagate Y; inline_most"},
    {pointwise, "Y", "set_allocation Y loop"},
    {pointwise, "Y", "split Y 1 4; propagate Y; parallelize Y -1 vectorize; inline_most; mend"},
    {pointwise, "B", "split B 1 4; parallelize B 2 TIDx; memory B shared; pad_shared B auto"},
    {"input X f32[4, N=118]; A = -X; B = exp(A); Y = B + 1; output Y", "Y",
     "split Y 1 4; propagate Y; parallelize Y 2 unswitch; inline_most"},
    {"input X f32[4, 120]; B = exp(X); Y = pad(B, [60, 0]); output Y", "Y", "split Y 1 4"},
    {"input X f32[4, 120]; B = exp(X); Y = sum(B, [1]); output Y", "Y",
     "split Y 1 4; F = rfactor(Y, [2]); propagate F; inline_most"},
};

START_TEST(a_long_history_runs_and_can_be_looked_into)
{
    g_autoptr(FshSession) session = fsh_test_session(schedules[_i].definition);
    tangle(session, schedules[_i].tangled, ROUNDS);
    fsh_test_text(session, schedules[_i].schedule);
    assert_runs(session);
    fsh_test_text(session, "index Y table; why predicate Y; lower predicates");
    ck_assert_ptr_null(strstr(fsh_test_text(session, "lower; code"), "too long"));
    fsh_test_text(session, "debug; step; where; continue");
}
END_TEST

START_TEST(an_index_too_long_to_read_is_left_out_of_messages)
{
    g_autoptr(FshSession) session = fsh_test_session(pointwise);
    tangle(session, "Y", ROUNDS);
    fsh_assert_contains(fsh_test_text(session, "index Y"), "(too long to write out)");
}
END_TEST

START_TEST(a_long_chain_of_reshapes_runs)
{
    static const char *const ways[] = {"merge Y 0; split Y 0 8; propagate Y; inline_most", "auto"};
    g_autoptr(FshSession) session = fsh_test_session("input X0 f32[6, 20]");
    for (int i = 0; i < ROUNDS; i++) {
        g_autofree char *round =
            g_strdup_printf("X%d = permute(reshape(X%d, [20, 6]), [1, 0])", i + 1, i);
        fsh_test_text(session, round);
    }
    g_autofree char *end = g_strdup_printf("Y = -X%d; output Y; %s", ROUNDS, ways[_i]);
    fsh_test_text(session, end);
    assert_runs(session);
}
END_TEST

static const struct {
    const char *definition;
    const char *schedule;
    const char *position; /* the element of I that Y[1, 2] comes through */
} lookups[] = {
    {"input I i64[4, 120]; Y = gather(B, I, 1)", "memory B local", "it read I[1, 2]"},
    {"input I i64[4, 120]; Y = gather(B, I, 1)", "memory B global", "it read I[1, 2]"},
    {"input I i64[4, 9]; Y = gather(B, I, 1)", "memory B shared; split Y 1 4; parallelize Y 2 TIDx",
     "it read I[1, 2]"},
    {"input I i64[4, 9]; Y = gather(B, I, 1)", "split Y 1 4; parallelize Y 1 unswitch",
     "it read I[1, 2]"},
    {"input I i64[4, 8]; Y = gather(B, I, 1)", "split Y 1 4; parallelize Y 2 vectorize",
     "it read I[1, 2]"},
    {"input I i64[8]; Y = index_select(B, I, 1)", "split Y 1 4; parallelize Y 2 vectorize",
     "it read I[2]"},
    {"input I i64[4, 9]; Y = gather(B, I, 1)",
     "J = cache_after(I); memory J shared; compute_at J Y 2; circular_buffer J 2",
     "it read J[1, 2]"},
};

START_TEST(a_lookup_through_a_long_history_runs)
{
    g_autoptr(FshSession) session = fsh_test_session("input X f32[4, 120]; B = -X");
    fsh_test_text(session, lookups[_i].definition);
    fsh_test_text(session, "output Y");
    tangle(session, "B", ROUNDS);
    fsh_test_text(session, lookups[_i].schedule);
    assert_runs(session);
    fsh_assert_contains(fsh_test_text(session, "index Y; origin Y[1, 2]"), lookups[_i].position);
    ck_assert_ptr_null(strstr(fsh_test_text(session, "lower; code"), "too long"));
}
END_TEST

START_TEST(the_longest_history_runs_and_a_longer_one_is_refused)
{
    g_autoptr(FshSession) session = fsh_test_session(pointwise);
    tangle(session, "Y", 500);
    assert_runs(session);
    fsh_test_text(session, "split Y 0 2");
    fsh_assert_contains(fsh_test_error(session, "lower"), "Y has 1001 splits and merges");
}
END_TEST

void fsh_add_long_history_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_long_history_runs_and_can_be_looked_into, 0,
                        G_N_ELEMENTS(schedules));
    tcase_add_test(tests, an_index_too_long_to_read_is_left_out_of_messages);
    tcase_add_loop_test(tests, a_long_chain_of_reshapes_runs, 0, 2);
    tcase_add_loop_test(tests, a_lookup_through_a_long_history_runs, 0, G_N_ELEMENTS(lookups));
    tcase_add_test(tests, the_longest_history_runs_and_a_longer_one_is_refused);
}
