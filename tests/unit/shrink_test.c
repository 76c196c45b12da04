/* shrink, on long fusions with planted faults. */
#include <glib/gstdio.h>

#include "support.h"

enum { OPERATION_COUNT = 100, MIDDLE = OPERATION_COUNT / 2 };

/* A chain with side inputs and short cuts, whose middle is a transpose through shared memory. */
static GString *long_fusion(void)
{
    static const char *const unary[] = {"tanh", "neg", "sin", "abs", "sigmoid"};
    GString *script = g_string_new("input T0 f32[M=96, N=160]\ninput B f32[N]\ninput C f32[M]\n");
    for (int i = 1; i <= OPERATION_COUNT; i++) {
        if (i == MIDDLE)
            g_string_append_printf(script, "T%d = permute(T%d, [1, 0])\n", i, i - 1);
        else if (i % 10 == 3)
            g_string_append_printf(script, "T%d = T%d * T%d\n", i, i - 2, i - 1);
        else if (i % 10 == 7)
            g_string_append_printf(script, "T%d = %c + T%d\n", i, i < MIDDLE ? 'B' : 'C', i - 1);
        else
            g_string_append_printf(script, "T%d = %s(T%d)\n", i, unary[i % 5], i - 1);
    }
    return g_string_append(script, "output T100\nsplit T100 1 16\nsplit T100 0 16\n"
                                   "reorder T100 1:2\npropagate T100\nparallelize T100 0 BIDy\n"
                                   "parallelize T100 1 BIDx\nparallelize T100 2 TIDy\n"
                                   "parallelize T100 3 TIDx\nparallelize_like T100\n"
                                   "memory T49 shared\ninline_at T49 2\n"
                                   "parallelize T49 2 TIDx\nparallelize T49 3 TIDy\n"
                                   "memory T48 shared\ninline_at T48 2\n");
}

static const char *const faults[][2] = {
    {"set pass.syncs off", "race"},
    {"set drop.barrier 1", "race"},
    {"bind N=50; set drop.predicate 4", "uninitialised read"},
    {"bind N=50; set pass.predicates off", "out of bounds"},
    {"set checks off; set alias T92=T91", "mismatch"},
};

START_TEST(a_hundred_operations_shrink_to_ten_statements)
{
    g_autoptr(GString) script = g_string_append(long_fusion(), faults[_i][0]);
    g_autoptr(FshSession) session = fsh_test_session(script->str);
    fsh_assert_contains(fsh_test_error(session, "run sim"), faults[_i][1]);

    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("fsh-XXXXXX.fsh", &path, NULL), NULL);
    g_autofree char *statement = g_strdup_printf("shrink \"%s\" run sim", path);
    json_t *answer = fsh_test_json(session, statement);
    g_autofree char *small = NULL;
    ck_assert(g_file_get_contents(path, &small, NULL, NULL));
    g_unlink(path);
    ck_assert_msg(json_array_size(json_object_get(answer, "statements")) <= 10, "%s", small);

    g_autoptr(FshSession) fresh = fsh_test_session("");
    fsh_assert_contains(fsh_test_error(fresh, small), faults[_i][1]);
}
END_TEST

static void *press_ctrl_c(void *session)
{
    while (!g_file_test("pressed", G_FILE_TEST_EXISTS))
        g_usleep(1000);
    fsh_session_progress(session)->interrupted = true;
    return NULL;
}

/* The judge hangs on its fourth candidate, until Ctrl-C ends it. */
START_TEST(ctrl_c_writes_the_best_so_far)
{
    g_autofree char *folder = g_dir_make_tmp("fsh-XXXXXX", NULL);
    ck_assert_int_eq(g_chdir(folder), 0);
    g_autoptr(GString) script = long_fusion();
    g_autoptr(FshSession) session = fsh_test_session(script->str);
    GThread *user = g_thread_new("user", press_ctrl_c, session);
    fsh_assert_contains(
        fsh_test_error(session,
                       "shrink small.fsh command=\"echo {} >>seen; test $(wc -l <seen) -lt 4 "
                       "|| { touch pressed; sleep 1000; }; false\""),
        "small.fsh has the smallest case so far");
    g_thread_join(user);
    g_autofree char *small = NULL;
    ck_assert(g_file_get_contents("small.fsh", &small, NULL, NULL));
    ck_assert_int_lt(strlen(small), script->len / 2);
    g_autoptr(FshSession) fresh = fsh_test_session(small);
    ck_assert_int_eq(
        g_unlink("small.fsh") + g_unlink("seen") + g_unlink("pressed") + g_rmdir(folder), 0);
}
END_TEST

void fsh_add_shrink_tests(TCase *tests)
{
    tcase_add_test(tests, ctrl_c_writes_the_best_so_far);
    tcase_add_loop_test(tests, a_hundred_operations_shrink_to_ten_statements, 0,
                        G_N_ELEMENTS(faults));
}
