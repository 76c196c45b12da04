/* Drives the real prompt through a pseudo-terminal. */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"
#include "test_paths.h"

#define CTRL_C "\003"
#define CTRL_D "\004"
#define UP "\033[A"
#define PASTE(text) "\033[200~" text "\033[201~\r"
#define PROMPT "fsh> "
#define STATE ".local/state/fsh/"
#define STORED SOURCE_FOLDER "/tests/scripts/stored/"

enum { PATIENCE_MILLISECONDS = 120000 };

static char *home;
static rlim_t room; /* for any file of the next fsh, in bytes; or 0 for no limit */
static pid_t child;
static int terminal;
static GString *screen; /* what has been printed since the text last awaited */
static char *passed;    /* what came before that text */

static void make_home(void)
{
    home = g_dir_make_tmp("fsh-home-XXXXXX", NULL);
    ck_assert(home && chdir(home) == 0);
    const char *const unset[] = {"XDG_STATE_HOME", "XDG_CONFIG_HOME", "INPUTRC", "NO_COLOR"};
    for (size_t i = 0; i < G_N_ELEMENTS(unset); i++)
        g_unsetenv(unset[i]);
    g_setenv("HOME", home, true);
    g_setenv("TERM", "xterm", true);
    g_setenv("FSH_PAGER", "", true);
    g_setenv("CUDA_VISIBLE_DEVICES", "", true);
    room = 0;
    screen = g_string_new(NULL);
}

static void remove_home(void)
{
    const char *argv[] = {"rm", "-rf", home, NULL};
    g_spawn_sync("/", (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
    g_clear_pointer(&home, g_free);
    g_clear_pointer(&passed, g_free);
    g_string_free(screen, true);
}

static void put_file(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    ck_assert(g_file_set_contents(path, text, -1, NULL));
}

static void copy_file(const char *from, const char *to)
{
    g_autofree char *bytes = NULL;
    size_t size;
    ck_assert(g_file_get_contents(from, &bytes, &size, NULL));
    put_file(to, "");
    ck_assert(g_file_set_contents(to, bytes, (gssize)size, NULL));
}

static void expect_file(const char *path, const char *text)
{
    g_autofree char *found = NULL;
    ck_assert(g_file_get_contents(path, &found, NULL, NULL));
    ck_assert_msg(g_str_equal(found, text), "%s has %zu bytes, not %zu", path, strlen(found),
                  strlen(text));
}

static bool read_more(void)
{
    char bytes[4096];
    struct pollfd input = {.fd = terminal, .events = POLLIN};
    ssize_t size =
        poll(&input, 1, PATIENCE_MILLISECONDS) > 0 ? read(terminal, bytes, sizeof bytes) : 0;
    g_string_append_len(screen, bytes, MAX(size, 0));
    return size > 0;
}

static void await(const char *text)
{
    const char *found;
    while (!(found = strstr(screen->str, text)))
        ck_assert_msg(read_more(), "no \"%s\" in: %.2000s", text, screen->str);
    g_free(passed);
    passed = g_strndup(screen->str, (size_t)(found - screen->str));
    g_string_erase(screen, 0, found - screen->str + (gssize)strlen(text));
}

static void type(const char *keys)
{
    ck_assert_int_eq(write(terminal, keys, strlen(keys)), (ssize_t)strlen(keys));
}

/* Types the keys, then waits for the answer and the prompt after it. */
static void exchange(const char *keys, const char *answer)
{
    type(keys);
    await(answer);
    await(PROMPT);
}

/* `script` may be NULL. */
static void start(const char *script)
{
    g_string_truncate(screen, 0);
    child = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 200});
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        signal(SIGHUP, SIG_DFL);
        if (room)
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, RLIM_INFINITY});
        execl(BUILD_FOLDER "/fsh", "fsh", "-i", script, NULL);
        _exit(EXIT_FAILURE);
    }
    await(PROMPT);
}

static void leave(void)
{
    type(CTRL_D);
    while (read_more())
        continue;
    int status;
    waitpid(child, &status, 0);
    close(terminal);
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == 0, "%.2000s", screen->str);
}

START_TEST(tab_completes_commands_tensors_and_files)
{
    put_file("my folder/the fusion.fsh", "input Image f32[12]; Result = -Image; output Result");
    start(NULL);
    exchange("sour\tmy\tthe\t\r", "fusion.fsh");
    exchange("spl\tRes\t0 4 ou\t; history 1\r", "4  split Result 0 4 outer");
    exchange("Root = cat([Im\t, rsq\tIm\t)], 0); history 1\r",
             "5  Root = cat([Image, rsqrt(Image)], 0)");
    type("parallelize Result 0 TID\t\t");
    await("TIDy");
    await(PROMPT);
    exchange(CTRL_C, "^C");
    leave();
}
END_TEST

START_TEST(history_and_key_bindings_last_between_starts)
{
    put_file(".inputrc", "$if fsh\n\"\\C-o\": \"help reset\\r\"\n$endif\n");
    start(NULL);
    exchange("input Kept f32[3]\r", "iS0{3}");
    leave();
    ck_assert(g_file_test(".local/state/fsh/history", G_FILE_TEST_EXISTS));
    start(NULL);
    ck_assert(!strstr(passed, "earlier fsh"));
    exchange(UP "\r", "iS0{3}");
    exchange("\017", "Start again");
    leave();
}
END_TEST

START_TEST(an_error_is_shown_in_colour_unless_asked_and_the_shell_goes_on)
{
    if (_i)
        g_setenv("NO_COLOR", "1", true);
    start(NULL);
    exchange("splt T 0 2\r", _i ? "<prompt>:1:1: error: unknown command 'splt'; did you mean split?"
                                : "\033[1;31merror:");
    type("input X f32[2,\r");
    await("...> ");
    exchange("3]\r", "iS1{3}");
    leave();
}
END_TEST

START_TEST(ctrl_c_stops_the_line_or_the_statement_and_never_the_shell)
{
    put_file("long.fsh", "input A f32[2048, 2048]; input W f32[2048, 2048]; B = matmul(A, W)\n"
                         "output B; parallelize B 0 BIDx; inline_most; set validate off\n");
    put_file("change.fsh", "C = -A\nrun sim\n");
    start("long.fsh");
    type("reset");
    await("reset");
    exchange(CTRL_C, "^C");
    type("D = (A +\r");
    await("...> ");
    exchange(CTRL_C, "^C");
    type("source change.fsh\r");
    await("Ctrl-C stops it");
    exchange(CTRL_C, "interrupted");
    exchange("history 1\r", "7  set validate off");
    leave();
}
END_TEST

START_TEST(the_debugger_has_a_prompt_and_an_empty_line_steps_again)
{
    put_file("small.fsh", "input A f32[4]; B = -A; C = exp(B); output C");
    start("small.fsh");
    type("debug\r");
    await("fsh (debug)> ");
    type("step\r");
    await("fsh (debug)> ");
    type("\r");
    await("fsh (debug)> ");
    ck_assert_msg(strpbrk(passed, "=("), "no source line in: %s", passed);
    exchange(CTRL_D, "quit");
    leave();
}
END_TEST

/* Each line is typed at the prompt, and its answer has these words. */
static const char *const debugger_habits[][2] = {
    {"break Y if threadIdx.x == 3", "breakpoint 1 on Y"},
    {"display i0", "1: i0, when a thread stops"},
    {"list fusion", "__global__"},
    {"debug", "1: i0 has no value"},
    {"disable 1", "disabled"},
    {"tbreak E", "temporary breakpoint 2 on E"},
    {"continue", "1: i0 = 0"},
    {"watch i0", "watchpoint 3 on i0"},
    {"continue", "watchpoint 3: i0 = 1; it was 0"},
    {"delete 3; undisplay 1", "0 displays left"},
    {"rwatch X[0, 2]", "read watchpoint 4"},
    {"continue", "read watchpoint 4: X[0, 2] = "},
    {"print/x (unsigned)i0 - 3 >> 4", "= 0xfffffff\r"},
    {"until", "for (int i1 = 0"},
    {"enable 1", "breakpoint 1 on Y if threadIdx.x == 3\r"},
    {"condition 1 threadIdx.x == 2", "if threadIdx.x == 2"},
    {"ignore 1 2", "ignores the next 2"},
    {"continue; print i1", "i1 = 2"},
    {"awatch E[3, 7]", "access watchpoint 5"},
    {"debug; display/x threadIdx.x + 10; delete 4 5; continue", "2: threadIdx.x + 10 = 0xc"},
    {"quit; split Y 1 2; debug; continue", "thread 2 of block 0"},
};

START_TEST(the_debugger_has_gdbs_habits)
{
    put_file("rows.fsh", "input X f32[4, 8]; E = exp(X); Y = -E; output Y\n"
                         "parallelize Y 0 TIDx; parallelize_like Y; inline_at E 1\n");
    g_setenv("NO_COLOR", "1", true);
    start("rows.fsh");
    for (size_t i = 0; i < G_N_ELEMENTS(debugger_habits); i++) {
        type(debugger_habits[i][0]);
        type("\r");
        await("\r\n");
        await("\033[?2004h");
        fsh_assert_contains(passed, debugger_habits[i][1]);
    }
    exchange(CTRL_D, "quit");
    leave();
}
END_TEST

START_TEST(a_long_run_states_its_size_and_the_time_left)
{
    put_file("deep.fsh", "input A f32[2, 4096]; input W f32[4096, 4096]; input V f32[4096, 512]\n"
                         "B = matmul(matmul(A, W), V); output B; inline_most; set validate off\n");
    start("deep.fsh");
    type("run sim\r");
    await("statements in 1 thread, ");
    await(" left");
    exchange(CTRL_C, "interrupted");
    leave();
}
END_TEST

START_TEST(a_paste_taller_than_the_window_is_echoed_once_and_runs_on_enter)
{
    g_autoptr(GString) paste = g_string_new("\033[200~input T0 f32[4]\r");
    for (int i = 1; i <= 60; i++)
        g_string_append_printf(paste, "T%d = -T%d\r", i, i - 1);
    start(NULL);
    type(g_string_append(paste, "assert extent(T60[0]) == \033[201~")->str);
    await("== ");
    ck_assert_msg(!strstr(passed, "\033[A"), "the cursor went back up in: %s", passed);
    fsh_assert_contains(passed, "T1 = -T0\r\nT2 = -T1\r\n");
    exchange("4; history 1\r", "61  T60 = -T59");
    ck_assert(!strstr(passed, "T1 = -T0"));
    leave();
}
END_TEST

#define REPRO                                                                                      \
    "import torch\r"                                                                               \
    "def fusion(fd):\r"                                                                            \
    "\tT0 = fd.define_tensor(shape=[7], contiguity=[True], dtype=DataType.Float)\r"                \
    "\tT1 = fd.ops.exp(T0)\r"                                                                      \
    "\tfd.add_output(T1)\r"

START_TEST(a_paste_runs_or_is_imported)
{
    start(NULL);
    exchange(PASTE("input A f32[\r\t5]\rB = -A\rC = -Z\rD = -A"), "the paste ran as far as");
    exchange("history 1\r", "2  B = -A");
    exchange("reset; history\r", "nothing has been defined");
    /* A terminal that does not bracket a paste sends just its keys. */
    exchange(_i ? REPRO : PASTE(REPRO), "add_output");
    exchange("assert extent(T1[0]) == 7; undo\r", "undid: import <paste>");
    leave();
}
END_TEST

START_TEST(a_long_answer_goes_through_the_pager)
{
    g_setenv("FSH_PAGER", "sed 's/^/paged: /'", true);
    start(NULL);
    exchange("help commands\r", "paged: undo");
    exchange("help redo\r", "\nMake the change");
    leave();
}
END_TEST

START_TEST(the_start_up_file_is_for_the_prompt_alone)
{
    put_file(".config/fsh/init.fsh", "set arch sm_80\n");
    put_file("empty.fsh", "");
    start(NULL);
    exchange("undo\r", "nothing to undo");
    exchange("set arch sm_86; reset; set arch\r", "sm_80  ARCH");
    leave();
    start("empty.fsh");
    exchange("set arch\r", "sm_90  ARCH");
    leave();
}
END_TEST

START_TEST(work_comes_back_after_a_crash_or_a_closed_terminal)
{
    start(NULL);
    exchange("input Precious f32[5]\r", "iS0{5}");
    if (_i)
        kill(child, SIGKILL);
    close(terminal);
    /* It is not reaped, so its process id is still taken. */
    waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    start(NULL);
    fsh_assert_contains(passed, "bring its work back");
    exchange(UP "; history\r", "1  input Precious f32[5]");
    leave();
}
END_TEST

START_TEST(recovery_has_the_checkpoints_and_arrays_in_any_folder)
{
    put_file(".config/fsh/init.fsh", "checkpoint bare\nset seed 3\n");
    copy_file(STORED "scalar.npy", "my data/s.npy");
    ck_assert(chdir("my data") == 0);
    start(NULL);
    exchange("input s f32=0; load s s.npy; input X f32[24]; checkpoint plain\r", "iS0{24}");
    exchange("split X 0 2; checkpoint 'by two'; undo; split X 0 3; checkpoint three\r", "{3}");
    exchange("reset; input Apart f32[5]; checkpoint apart; restore plain; split X 0 4\r", "{4}");
    exchange("checkpoint last; history 1\r", "5  split X 0 4");
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(terminal);

    ck_assert(chdir(home) == 0);
    start(NULL);
    exchange(UP "; assert s == 4.5; history 1\r", "5  split X 0 4");
    exchange("restore 'by two'; history 1\r", "5  split X 0 2");
    exchange("restore three; history 1\r", "5  split X 0 3");
    exchange("restore apart; history 1\r", "2  input Apart");
    exchange("restore plain; history 1\r", "4  input X");
    exchange("restore bare; history\r", "nothing has been defined");
    exchange("restore last; history 1\r", "5  split X 0 4");
    leave();
}
END_TEST

START_TEST(what_the_first_release_left_behind_opens)
{
    copy_file(STORED "history", STATE "history");
    copy_file(STORED "recovered.fsh", STATE "live-XC5Z03.fsh");
    put_file(STATE "live-XC5Z03.lock", "");
    copy_file(STORED "f32.npy", "f32.npy");
    start(NULL);
    exchange(UP "; history 1\r", "5  split Twice 1 2");
    /* Ctrl-R finds the oldest line. */
    exchange("reset\r", "reset");
    exchange("\022input Pr\r", "iS1{N}");
    leave();
}
END_TEST

START_TEST(a_full_disk_never_shortens_the_history)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int i = 0; i < 10002; i++)
        g_string_append_printf(lines, "# line %05d\n", i);
    put_file(STATE "history", lines->str);
    room = lines->len / 2;
    start(NULL);
    exchange("history\r", "cannot add to");
    leave();
    expect_file(STATE "history", lines->str);

    /* There is room to drop the oldest lines, and then for only a part of the new one. */
    g_string_erase(lines, 0, 2 * strlen("# line 00000\n"));
    room = lines->len + 3;
    start(NULL);
    exchange("history\r", "cannot add to");
    expect_file(STATE "history", lines->str);
    ck_assert(prlimit(child, RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}, NULL) ==
              0);
    exchange("checkpoint\r", "no checkpoints");
    expect_file(STATE "history", g_string_append(lines, "history\ncheckpoint\n")->str);
    leave();
}
END_TEST

START_TEST(ctrl_c_ends_the_wait_for_the_reader_of_a_pipe)
{
    ck_assert(mkfifo("pipe", 0600) == 0);
    start(NULL);
    type("history; save pipe\r");
    await("nothing has been defined");
    exchange(CTRL_C, "interrupted");
    leave();
}
END_TEST

START_TEST(the_work_of_a_running_prompt_is_left_alone)
{
    start(NULL);
    exchange("input Busy f32[5]\r", "iS0{5}");
    pid_t first = child;
    int first_terminal = terminal;
    start(NULL);
    ck_assert(!strstr(passed, "earlier fsh"));
    leave();
    child = first;
    terminal = first_terminal;
    leave();
    ck_assert(g_file_test(".local/state/fsh/last.fsh", G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(the_line_comes_back_after_a_suspension)
{
    struct termios cooked;
    start(NULL);
    type("hist");
    await("hist");
    kill(child, SIGSTOP);
    waitpid(child, NULL, WUNTRACED);
    tcgetattr(terminal, &cooked);
    cooked.c_lflag |= ICANON | ECHO;
    tcsetattr(terminal, TCSANOW, &cooked);
    kill(child, SIGCONT);
    await(PROMPT "hist");
    exchange("\t\r", "nothing has been defined");
    leave();
}
END_TEST

START_TEST(axes_have_the_colours_of_their_groups)
{
    put_file("a.fsh", "input X f32[4, 6]; Y = -X; Z = sum(Y, [1]); output Z; inline_at Y 1");
    start("a.fsh");
    exchange("show Y\r", "[\033[38;5;32miS2{4}\033[0m, iS3{6}]");
    exchange("groups exact\r", "\033[38;5;166mY[1]\033[0m");
    leave();
}
END_TEST

START_TEST(a_table_fits_a_narrow_window)
{
    put_file("a.fsh", "input X f32[64]; S = -X; Y = -S; output Y; memory S shared");
    start("a.fsh");
    exchange("smem\r", "buffer  bytes");
    ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 40});
    exchange("smem\r", "S  bytes: 256; live: ");
    ck_assert(strstr(passed, "\r\n    "));
    leave();
}
END_TEST

void fsh_add_prompt_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_home, remove_home);
    tcase_add_test(tests, tab_completes_commands_tensors_and_files);
    tcase_add_test(tests, history_and_key_bindings_last_between_starts);
    tcase_add_loop_test(tests, an_error_is_shown_in_colour_unless_asked_and_the_shell_goes_on, 0,
                        2);
    tcase_add_test(tests, ctrl_c_stops_the_line_or_the_statement_and_never_the_shell);
    tcase_add_test(tests, the_debugger_has_a_prompt_and_an_empty_line_steps_again);
    tcase_add_test(tests, the_debugger_has_gdbs_habits);
    tcase_add_test(tests, a_long_run_states_its_size_and_the_time_left);
    tcase_add_test(tests, a_paste_taller_than_the_window_is_echoed_once_and_runs_on_enter);
    tcase_add_loop_test(tests, a_paste_runs_or_is_imported, 0, 2);
    tcase_add_test(tests, recovery_has_the_checkpoints_and_arrays_in_any_folder);
    tcase_add_test(tests, what_the_first_release_left_behind_opens);
    tcase_add_test(tests, a_full_disk_never_shortens_the_history);
    tcase_add_test(tests, ctrl_c_ends_the_wait_for_the_reader_of_a_pipe);
    tcase_add_test(tests, the_work_of_a_running_prompt_is_left_alone);
    tcase_add_test(tests, the_line_comes_back_after_a_suspension);
    tcase_add_test(tests, axes_have_the_colours_of_their_groups);
    tcase_add_test(tests, a_table_fits_a_narrow_window);
    tcase_add_test(tests, a_long_answer_goes_through_the_pager);
    tcase_add_test(tests, the_start_up_file_is_for_the_prompt_alone);
    tcase_add_loop_test(tests, work_comes_back_after_a_crash_or_a_closed_terminal, 0, 2);
}
