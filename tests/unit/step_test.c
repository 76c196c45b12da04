/* A step and its statement say the same. */
#include "random_script.h"
#include "session/dispatch.h"
#include "steps/text.h"
#include "support.h"

static const FshStep *read_step(FshArena *arena, const char *text)
{
    return fsh_statement_step(arena, NULL,
                              fsh_parse_statement(arena, text, (FshPosition){1, 1}, NULL));
}

START_TEST(a_step_is_written_as_it_was_read)
{
    static const char *const statements[] = {
        "split T.alloc -1 32 outer",
        "merge T 0 2",
        "reorder T 0:-1 2:0",
        "set_loop T root",
        "set_loop T T.root[0] iS4",
        "resize T 1 -3 4",
        "add_loop T 0 4 broadcast",
        "repeat_transform T S.logical[0]",
        "undo_transform T S[1] 0 2",
        "loops_like T update only=[A, B]",
        "propagate_resize T",
        "cancel_reshapes T keep_innermost",
        "compute_with T 2 best_effort",
        "parallelize T 1 TIDx",
        "pad_to_warp T 1 64",
        "propagate T 2 most_inlined only=[A, B]",
        "parallelize_like T only=[] types=[BIDx, TIDx]",
        "compute_at P C -1 best_effort",
        "inline_at T 1 best_effort",
        "inline_all_at T 1 best_effort only=[A]",
        "inline_most A B",
        "uninline T",
        "segment A B",
        "memory T local",
        "set_allocation T loop",
        "circular_buffer T off",
        "copy_kind T cp_async global",
        "pad_shared T auto",
        "swizzle T 0 1",
        "tensor_cores T off",
        "C = cache_after(T, [A, B])",
        "C = cache_before(T)",
        "C = cache_fork(T)",
        "C = fold(T, [A])",
        "A, B = online(T)",
        "specialize T 1",
        "peel T off",
        "C = recompute(T, [A])",
        "A, _, C = rfactor([T, U, V], [1, -1])",
    };
    g_autoptr(FshArena) arena = fsh_arena_new();
    bool is_seen[FSH_STEP_KIND_COUNT] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        const FshStep *step = read_step(arena, statements[i]);
        ck_assert_msg(step, "%s", statements[i]);
        ck_assert_str_eq(fsh_step_text(arena, step), statements[i]);
        is_seen[step->kind] = true;
    }
    for (int kind = 0; kind < FSH_STEP_KIND_COUNT; kind++)
        ck_assert_msg(is_seen[kind], "no example of %s", fsh_step_info((FshStepKind)kind)->name);
    ck_assert(!read_step(arena, "output T") && !read_step(arena, "C = set(T)"));
}
END_TEST

/* The journal's steps alone, without their text, make the schedule again. */
START_TEST(the_steps_of_a_journal_make_its_schedule)
{
    int steps = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        g_autofree char *script =
            fsh_random_script(seed, _i ? FSH_RANDOM_DEFINITION : FSH_RANDOM_SCHEDULED);
        g_autoptr(FshSession) session = fsh_test_session(script);
        fsh_session_run(session, _i ? "auto" : "mend", NULL, NULL, NULL);
        g_autoptr(FshSession) again = fsh_test_session("");
        for (int i = 0; i < fsh_journal_length(session); i++) {
            const FshStep *step = fsh_journal_step(session, i);
            const char *text = fsh_journal_entry(session, i)->text;
            ck_assert_msg(step ? fsh_session_apply(again, step, NULL, NULL)
                               : fsh_session_run(again, text, NULL, NULL, NULL),
                          "%s", text);
            steps += step != NULL;
        }
        g_autofree char *expected = g_strdup(fsh_test_text(session, "show"));
        ck_assert_str_eq(fsh_test_text(again, "show"), expected);
    }
    ck_assert_int_gt(steps, 300);
}
END_TEST

START_TEST(a_size_in_a_step_is_kept_as_its_value)
{
    g_autoptr(FshSession) session =
        fsh_test_session("input X f32[N=64]; Y = -X; output Y; split Y 0 N//4");
    ck_assert_int_eq(fsh_journal_step(session, 3)->numbers.items[1], 16);
}
END_TEST

START_TEST(a_step_that_no_statement_can_say_is_refused)
{
    g_autoptr(FshSession) session = fsh_test_session("input X f32[1]; Y = -X; output Y");
    g_autoptr(GError) error = NULL;
    ck_assert(
        !fsh_session_apply(session, &(FshStep){FSH_STEP_SET_LOOP, .tensor = "Y"}, NULL, &error));
    ck_assert_ptr_nonnull(strstr(error->message, "need an axis"));
}
END_TEST

void fsh_add_step_tests(TCase *tests)
{
    tcase_add_test(tests, a_step_is_written_as_it_was_read);
    tcase_add_loop_test(tests, the_steps_of_a_journal_make_its_schedule, 0, 2);
    tcase_add_test(tests, a_size_in_a_step_is_kept_as_its_value);
    tcase_add_test(tests, a_step_that_no_statement_can_say_is_refused);
}
