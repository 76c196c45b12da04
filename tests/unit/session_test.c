#include <fsh.h>

#include "session/dispatch.h"
#include "support.h"
#include "view/table.h"

#define FUSION "input T0 f32[M=64, 8]; T1 = exp(T0); T2 = sum(T1, [1]); output T2\n"

static const FshSlot result_slot = {FSH_UNTIL_CHANGE, g_free};

START_TEST(a_slip_of_the_pen_costs_no_replay)
{
    g_autoptr(FshSession) session = fsh_test_session(FUSION);
    /* A fusion made again would lack this mark. */
    fsh_test_tensor(session, "T1")->padding = 7;
    fsh_test_text(session, "expect_error '' splt T1 0 2; expect_error '' split T9 0 2\n"
                           "expect_error '' T3 = T9 + 1; expect_error '' T1 = T0 + 1; set");
    ck_assert_int_eq(fsh_test_tensor(session, "T1")->padding, 7);
    fsh_test_error(session, "T3 = exp(T0) + T9");
    ck_assert_int_eq(fsh_test_tensor(session, "T1")->padding, 0);
}
END_TEST

/* Each has a word that is wrong only after others were right. */
static const char *const failures[] = {
    "T3 = exp(T1) + T9",
    "input T3 f32[K=2, nope]",
    "output T1 T9",
    "bind M=3 K=2",
    "reorder T1 0:1 7:0",
    "reorder T1 0:1 x",
    "split T1 0 4 sideways",
    "merge T2 0 9",
    "parallelize T1 0 TIDw",
    "inline_most T1 T9",
    "compute_at T1 T2 1 eager",
    "propagate T2 only=T1,T9",
    "segment T1 T9",
    "set alias T1=T9",
    "A, B = cache_after(T0)",
    "A = rfactor(T2, [0])",
    "circular_buffer T1 1",
    "load T0 nowhere.npy",
};

START_TEST(a_failed_statement_changes_nothing)
{
    g_autoptr(FshSession) session = fsh_test_session(FUSION);
    const char *state = "show all; facts; history; set";
    const char *before = fsh_test_text(session, state);
    fsh_test_error(session, failures[_i]);
    ck_assert_str_eq(fsh_test_text(session, state), before);
}
END_TEST

START_TEST(a_mode_outlives_a_failure_and_ends_at_quit_or_a_change)
{
    g_autoptr(FshSession) session = fsh_test_session(FUSION);
    fsh_session_put(session, &result_slot, g_strdup("paused"));
    fsh_session_enter_mode(session, &result_slot, "debug");
    fsh_test_error(session, "T3 = exp(T0) + T9");
    ck_assert_pstr_eq(fsh_session_get(session, &result_slot), "paused");
    fsh_assert_contains(fsh_test_text(session, "quit; history"), "output T2");
    ck_assert_ptr_null(fsh_session_get(session, &result_slot));

    fsh_session_put(session, &result_slot, g_strdup("paused"));
    fsh_test_text(session, "split T1 0 2");
    ck_assert_ptr_null(fsh_session_get(session, &result_slot));
    ck_assert_str_eq(fsh_test_text(session, "quit; history"), "");
}
END_TEST

START_TEST(an_interrupted_statement_changes_nothing)
{
    g_autoptr(FshSession) session = fsh_test_session(FUSION "split T1 0 2; undo");
    fsh_session_progress(session)->interrupted = true;
    ck_assert_str_eq(fsh_test_error(session, "split T1 0 4"), "interrupted");
    ck_assert_int_eq(fsh_test_tensor(session, "T1")->loop.count, 2);
    fsh_session_progress(session)->interrupted = false;
    fsh_test_text(session, "redo; assert extent(T1[1]) == 2");
}
END_TEST

START_TEST(a_fork_has_the_overrides_and_a_journal_of_its_own)
{
    g_autoptr(FshSession) session = fsh_session_new();
    fsh_session_add_override(session, "M", (FshValue){FSH_I64, .integer = 5});
    fsh_test_text(session, FUSION "set seed 3; checkpoint here; split T1 0 2");
    g_autoptr(FshSession) fork = fsh_session_fork_checkpoint(session, "here", NULL);
    fsh_test_text(fork, "assert extent(T1[0]) == 5; split T1 1 4");
    ck_assert_uint_eq(fsh_session_settings(fork)->seed, 3);
    ck_assert(fsh_session_repeat(fork, fsh_journal_entry(session, 5), NULL));
    ck_assert_int_eq(fsh_test_tensor(fork, "T1")->loop.count, 4);
    ck_assert_int_eq(fsh_test_tensor(session, "T1")->loop.count, 3);

    g_autoptr(GError) error = NULL;
    ck_assert(!fsh_session_run(fork, "T3 = exp(T0) + T9", NULL, NULL, &error));
    ck_assert_int_eq(fsh_error_position(error).line, 0);
    ck_assert_int_eq(fsh_session_fusion(fork)->tensors.count, 3);
}
END_TEST

START_TEST(a_table_fits_the_terminal_whatever_its_colours)
{
    g_autoptr(FshReply) reply = fsh_reply_new();
    reply->width = 32;
    reply->wants_colour = true;
    const char *coloured = fsh_coloured(reply, 0, "iS1");
    FshTable *table = fsh_table_new(reply, "axis", "why", NULL);
    fsh_table_row(table, coloured, "it is inlined into the loop of its consumer");
    fsh_table_row(table, "\u00e9", "");
    fsh_table_print(table);
    ck_assert_str_eq(reply->text->str, fsh_arena_printf(reply->arena,
                                                        "axis  why\n"
                                                        "%s   it is inlined into the\n"
                                                        "      loop of its consumer\n"
                                                        "\u00e9\n",
                                                        coloured));
}
END_TEST

START_TEST(the_library_passes_arrays_in_and_out)
{
    Fsh *fsh = fsh_open();
    ck_assert(fsh_eval(fsh, "input X bf16[2, 1]; input s f32=1; Y = X * s; output Y", FSH_AS_TEXT));
    int64_t sizes[1];
    ck_assert_int_eq(fsh_get_shape(fsh, "Y", sizes, 1), 2);
    ck_assert_int_eq(sizes[0], 2);
    double values[2] = {1.5, -2};
    ck_assert(!fsh_set_array(fsh, "X", "f64", values, 1));
    ck_assert_str_eq(fsh_remarks(fsh), "error: X has 2 elements, not 1\n");
    ck_assert(!fsh_set_array(fsh, "Y", "f64", values, 2));
    ck_assert(!fsh_get_array(fsh, "Y", "f64", values, 2));
    ck_assert(fsh_set_array(fsh, "X", "f64", values, 2));
    ck_assert(fsh_set_array(fsh, "s", "i32", &(int32_t){4}, 1));
    ck_assert(fsh_eval(fsh, "split Y 0 2; undo; run sim", FSH_AS_TEXT));
    ck_assert(fsh_get_array(fsh, "out0", "f64", values, 2));
    ck_assert(values[0] == 6 && values[1] == -8);

    ck_assert(!fsh_eval(fsh, "show Z", FSH_AS_JSON));
    fsh_assert_contains(fsh_answer(fsh), "\"error\":{\"kind\":\"usage\"");
    fsh_assert_contains(fsh_remarks(fsh), "<eval>:1:6: error: unknown tensor 'Z'");
    fsh_close(fsh);
}
END_TEST

void fsh_add_session_tests(TCase *tests)
{
    tcase_add_test(tests, a_slip_of_the_pen_costs_no_replay);
    tcase_add_loop_test(tests, a_failed_statement_changes_nothing, 0, G_N_ELEMENTS(failures));
    tcase_add_test(tests, a_mode_outlives_a_failure_and_ends_at_quit_or_a_change);
    tcase_add_test(tests, an_interrupted_statement_changes_nothing);
    tcase_add_test(tests, a_fork_has_the_overrides_and_a_journal_of_its_own);
    tcase_add_test(tests, a_table_fits_the_terminal_whatever_its_colours);
    tcase_add_test(tests, the_library_passes_arrays_in_and_out);
}
