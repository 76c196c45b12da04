/* The cases' schedules must compute the right values, at the sizes they came with and at others. */
#include "lower/lower.h"
#include "search/trial.h"
#include "session/dispatch.h"
#include "support.h"

static const char *const refused[][2] = {
    {"bulk_unmatched_allocation", "the inlined axis T2[1]"},
    {"thread_type_on_two_axes", "binds TIDx twice"},
};

static const char *expected_refusal(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (g_str_has_suffix(path, refused[i][0]))
            return refused[i][1];
    return NULL;
}

/* The cases that nvFuser lowers need no mending. */
static FshSession *lowerable_session(const char *path)
{
    FshSession *session = fsh_test_case_session(path);
    g_autofree char *facts = g_strconcat(path, ".json", NULL);
    json_auto_t *expected = json_load_file(facts, 0, NULL);
    if (json_is_false(json_object_get(expected, "lowers")) && !expected_refusal(path))
        fsh_test_text(session, "mend");
    return session;
}

/* Returns false if the size, or a launch at it, is refused. */
static bool runs_at(FshSession *session, const char *path, const char *symbol, int size)
{
    g_autofree char *bind = g_strdup_printf("bind %s=%d", symbol, size);
    g_autoptr(GError) error = NULL;
    if (!fsh_session_run(session, bind, NULL, NULL, NULL))
        return false;
    /* The mean of nothing and the variance of one element are NaN. */
    if (!fsh_try_statement(session, session, "run sim", &error))
        ck_assert_msg(fsh_is_refusal(error) || (size <= 1 && strstr(error->message, "is NaN or")),
                      "%s, %s: %s", path, bind, error->message);
    fsh_test_text(session, "undo");
    return !error;
}

START_TEST(every_case_runs_right_at_empty_unit_and_prime_sizes)
{
    static const int sizes[] = {0, 1, 13};
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTestCases cases = fsh_test_cases(arena, _i);
    int tried = 0;
    int ran = 0;
    FSH_EACH (path, cases) {
        g_autoptr(FshSession) session = lowerable_session(path);
        if (expected_refusal(path)) {
            fsh_assert_contains(fsh_test_error(session, "run sim"), expected_refusal(path));
            continue;
        }
        fsh_assert_contains(fsh_test_text(session, "run sim"), "matches the reference");
        for (int i = 0; i < fsh_session_fusion(session)->symbols.count; i++) {
            const char *symbol =
                fsh_arena_strdup(arena, fsh_session_fusion(session)->symbols.items[i]->name);
            for (size_t k = 0; k < G_N_ELEMENTS(sizes); k++, tried++)
                ran += runs_at(session, path, symbol, sizes[k]);
        }
    }
    ck_assert_int_gt(ran, tried / 2);
}
END_TEST

START_TEST(every_stage_of_lowering_can_be_shown)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTestCases cases = fsh_test_cases(arena, _i);
    FSH_EACH (path, cases) {
        if (expected_refusal(path))
            continue;
        g_autoptr(FshSession) session = lowerable_session(path);
        for (int pass = 0; pass < fsh_pass_count(); pass++)
            fsh_assert_contains(fsh_test_text(session, "lower next"), fsh_pass(pass)->summary);
        fsh_test_text(session, "loops; alloc; smem; why sync");
        FshTensorList tensors = fsh_live_tensors(arena, fsh_session_fusion(session));
        FSH_EACH (tensor, tensors) {
            const char *name = tensor->name;
            fsh_test_text(session,
                          fsh_arena_printf(arena, "alloc %s; why predicate %s", name, name));
            if (!tensor->is_input)
                fsh_test_json(session, fsh_arena_printf(arena, "index %s table", name));
        }
    }
}
END_TEST

void fsh_add_lowering_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_case_runs_right_at_empty_unit_and_prime_sizes, 0,
                        FSH_TEST_CASE_FOLDERS);
    tcase_add_loop_test(tests, every_stage_of_lowering_can_be_shown, 0, FSH_TEST_CASE_FOLDERS);
}
