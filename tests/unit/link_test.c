/* What tests/link-tests cannot do from a shell: Ctrl-C while the worker is busy. */
#include <glib/gstdio.h>
#include <signal.h>

#include "nvfuser/link/installed.h"
#include "support.h"
#include "test_paths.h"

typedef struct {
    FshProgress *progress;
    const char *log;
    const char *awaited; /* in the log */
    char *activity;
    pid_t worker;
} Watcher;

static void note_activity(void *data, const char *activity)
{
    Watcher *watcher = data;
    g_free(watcher->activity);
    watcher->activity = g_strdup(activity);
}

static void interrupt_once_stuck(void *data, double fraction G_GNUC_UNUSED)
{
    Watcher *watcher = data;
    g_autofree char *log = NULL;
    if (g_file_get_contents(watcher->log, &log, NULL, NULL) && strstr(log, watcher->awaited)) {
        watcher->worker = (pid_t)g_ascii_strtoll(log + strlen("start "), NULL, 10);
        watcher->progress->interrupted = true;
    }
}

static const struct {
    const char *variable;
    const char *awaited;
    const char *activity;
} hangs[] = {
    {"MOCK_START", "device", "starting nvFuser"},
    {"MOCK_WORKER", "request", "waiting for nvFuser"},
};

START_TEST(an_interrupt_ends_the_worker_and_not_the_session)
{
    g_autofree char *log = NULL;
    g_close(g_file_open_tmp("fsh-link-XXXXXX", &log, NULL), NULL);
    g_setenv("FSH_PYTHON", SOURCE_FOLDER "/tests/mocks/link/python", true);
    g_setenv("MOCK_LOG", log, true);
    g_setenv(hangs[_i].variable, "hangs", true);
    g_autoptr(FshSession) session =
        fsh_test_session("input X f32[8]; A = -X; Y = sin(A); output Y");
    FshProgress *progress = fsh_session_progress(session);
    Watcher watcher = {progress, log, .awaited = hangs[_i].awaited};
    progress->describe = note_activity;
    progress->report = interrupt_once_stuck;
    progress->data = &watcher;

    fsh_assert_contains(fsh_test_error(session, "auto nvfuser"), "interrupted");
    ck_assert_str_eq(watcher.activity, hangs[_i].activity);
    ck_assert_int_ne(kill(watcher.worker, 0), 0);

    progress->interrupted = false;
    progress->report = NULL;
    progress->describe = NULL;
    g_unsetenv(hangs[_i].variable);
    fsh_assert_contains(fsh_test_text(session, "auto nvfuser; run sim"), "matches the reference");
    g_free(watcher.activity);
    g_unsetenv("FSH_PYTHON");
    g_unlink(log);
}
END_TEST

START_TEST(a_version_is_known_by_its_release)
{
    ck_assert(fsh_is_wanted_version("0.2.36+git7e04d26", "0.2.36"));
    ck_assert(fsh_is_wanted_version("0.2.36+git7e04d26", "0.2.36.dev20260301"));
    ck_assert(!fsh_is_wanted_version("0.2.36+git7e04d26", "0.2.3"));
    ck_assert(!fsh_is_wanted_version("0.2.3", "0.2.36"));
}
END_TEST

void fsh_add_link_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_interrupt_ends_the_worker_and_not_the_session, 0,
                        G_N_ELEMENTS(hangs));
    tcase_add_test(tests, a_version_is_known_by_its_release);
}
