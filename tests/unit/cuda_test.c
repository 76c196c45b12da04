/* The driver path where things go wrong. softcuda plays the failures and the other devices; what
 * holds on any driver is in tests/scripts/cuda. */
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>

#include "cuda/driver.h"
#include "cuda/job.h"
#include "running/inputs.h"
#include "session/gpu.h"
#include "session/script.h"
#include "support.h"
#include "view/code.h"

/* 64 KiB of shared memory, so it needs the opt-in. */
#define STAGED_COPY                                                                                \
    "input X f32[N=16384]; S = set(X); Y = -S; output Y; memory S shared\n"                        \
    "split Y 0 64; propagate Y; parallelize Y 1 TIDx; parallelize_like Y\n"
/* Its blocks wait for each other. */
#define CENTRED                                                                                    \
    "input X f32[N=300]; Y = X - sum(X, [0]); output Y\n"                                          \
    "split Y 0 64; propagate Y; parallelize Y 0 BIDx; parallelize Y 1 TIDx; parallelize_like Y\n"
#define LOADED_AHEAD                                                                               \
    "input X f32[64]; S = set(X); Y = -S; output Y; memory S shared\n"                             \
    "split Y 0 8; propagate Y; inline_at S 1; circular_buffer S 2\n"

static char *start_log(void)
{
    char *path = NULL;
    g_close(g_file_open_tmp("fsh-softcuda-XXXXXX", &path, NULL), NULL);
    g_setenv("SOFTCUDA_LOG", path, true);
    return path;
}

static char *read_log(const char *path)
{
    char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* Ends the session, since softcuda lists the leaks when the context goes. Takes `path`. */
static char *finish_log(FshSession *session, char *path)
{
    fsh_session_free(session);
    char *text = read_log(path);
    g_unlink(path);
    g_free(path);
    return text;
}

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static const FshTiming *time_program(FshArena *arena, FshSession *session, int runs, GError **error)
{
    const FshProgram *program = fsh_session_program(session, NULL, NULL);
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, program, NULL);
    return fsh_gpu_time(arena, fsh_session_gpu(session), program, memory, runs, error);
}

static bool is_for_timing(const char *call)
{
    return strstr(call, "Event") || strstr(call, "DtoD");
}

static bool exercise(FshSession *session, const char *call, GError **error)
{
    if (!is_for_timing(call))
        return fsh_session_run_script(session, "test.fsh",
                                      "reset\n" STAGED_COPY "run cuda; reset\n" CENTRED "run cuda",
                                      error);
    g_autoptr(FshArena) arena = fsh_arena_new();
    fsh_test_text(session, "reset\n" CENTRED);
    return time_program(arena, session, 1, error);
}

/* Whether there was such a call to fail. */
static bool fail_call(const char *call, int turn)
{
    g_autofree char *plan = g_strdup_printf("%s:%d", call, turn);
    g_setenv("SOFTCUDA_FAIL", plan, true);
    char *path = start_log();
    FshSession *session = fsh_session_new();
    g_autoptr(GError) error = NULL;
    bool has_run = exercise(session, call, &error);
    g_autofree char *so_far = read_log(path);
    ck_assert_msg(has_run == !strstr(so_far, "injected"), "%s went unreported", plan);
    if (!has_run) {
        g_autofree char *words = g_strconcat(call, " failed with CUDA_ERROR_", NULL);
        fsh_assert_contains(error->message, words);
        g_unsetenv("SOFTCUDA_FAIL"); /* a new child would count from 1 again */
        ck_assert_msg(exercise(session, call, NULL), "no run works after %s", plan);
    }
    g_autofree char *log = finish_log(session, path);
    ck_assert_msg(!strstr(log, "leak"), "after %s: %s", plan, log);
    return !has_run;
}

static const char *const driver_calls[] = {
#define NAME(name, ...) #name,
    FSH_DRIVER_FUNCTIONS(NAME)};

START_TEST(each_driver_call_may_fail)
{
    const char *call = driver_calls[_i];
    /* The next test has these. They run only after another failure, or when nobody listens. */
    if (g_str_has_prefix(call, "cuGetError") || strcmp(call, "cuDevicePrimaryCtxRelease") == 0)
        return;
    /* Timing makes the same few calls over and over. */
    int last_turn = is_for_timing(call) ? 2 : G_MAXINT;
    ck_assert_msg(fail_call(call, 1), "nothing calls %s", call);
    for (int turn = 2; turn <= last_turn && fail_call(call, turn);)
        turn++;
}
END_TEST

static const struct {
    const char *variable;
    const char *value;
    const char *script;
    const char *message;
} refusals[] = {
    {"SOFTCUDA_FAIL", "cuInit:1,cuGetErrorName:all,cuGetErrorString:all", CENTRED,
     "cuInit failed with an error without a name (999: no description)"},
    {"SOFTCUDA_FAIL", "cuCtxSetCurrent:1,cuDevicePrimaryCtxRelease:1", CENTRED,
     "cuCtxSetCurrent failed with"},
    {"SOFTCUDA_FAIL", "cuLaunchKernel:1:2",
     "input X f32[999]; A = -X; Y = A / sum(A, [0]); output Y",
     "bytes of local memory, which the driver reserves"},
    {"SOFTCUDA_DEVICE", "count=0", CENTRED, "CUDA_ERROR_NO_DEVICE (100: no device); `run sim`"},
    {"SOFTCUDA_DEVICE", "driver=11020", CENTRED, "the driver is older than NVRTC"},
    {"SOFTCUDA_DEVICE", "cc=7.0", CENTRED, "no longer compiles for sm_70"},
    {"SOFTCUDA_DEVICE", "cc=7.5", LOADED_AHEAD, "which need sm_80, and softcuda is sm_75"},
    {"SOFTCUDA_DEVICE", "mem=1M", "input X f32[200000]; Y = -X; output Y",
     "allocating 800000 bytes for Y: cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY"},
    {"SOFTCUDA_DEVICE", "smem=49152", STAGED_COPY,
     "needs 65536 bytes of shared memory, but softcuda gives a block 49152"},
    {"SOFTCUDA_DEVICE", "sms=1", CENTRED "bind N=2049", "can run only 32 of them together"},
    {"SOFTCUDA_DEVICE", "regs=128", "input X f32[N=1000]; Y = -X; output Y; parallelize Y 0 TIDx",
     "1000 threads in a block, but at 128 registers each softcuda holds 512"},
};

START_TEST(a_device_that_cannot_run_it_says_why)
{
    g_setenv(refusals[_i].variable, refusals[_i].value, true);
    char *path = start_log();
    FshSession *session = fsh_test_session(refusals[_i].script);
    fsh_assert_contains(fsh_test_error(session, "run cuda"), refusals[_i].message);
    fsh_assert_contains(fsh_test_text(session, "run sim"), "matches the reference");
    g_autofree char *log = finish_log(session, path);
    ck_assert_msg(!strstr(log, "leak") && !strstr(log, "launch fusion"), "%s", log);
}
END_TEST

static const char *const other_devices[] = {"cc=7.5", "cc=8.0", "cc=99.0"};

/* NVRTC has no cubin for the last, so the driver gets PTX. */
START_TEST(the_device_decides_what_is_compiled)
{
    g_setenv("SOFTCUDA_DEVICE", other_devices[_i], true);
    g_autoptr(FshSession) session = fsh_test_session(CENTRED "Z = cast(Y, bf16); output Z");
    fsh_assert_contains(fsh_test_text(session, "run cuda"), "matches the reference");
}
END_TEST

START_TEST(a_leak_would_be_seen)
{
    char *path = start_log();
    FshSession *session = fsh_test_session(CENTRED);
    FshChannel *channel =
        fsh_gpu_load(fsh_session_gpu(session), fsh_session_program(session, NULL, NULL), NULL);
    fsh_channel_tell(channel, (FshRequest){FSH_ASK_ALLOCATE, .number = 123}, NULL, NULL, NULL);
    g_autofree char *log = finish_log(session, path);
    fsh_assert_contains(log, "leak: 123 bytes");
}
END_TEST

START_TEST(a_faulting_kernel_costs_only_its_run)
{
    g_autoptr(FshSession) session = fsh_test_session(CENTRED "set pass.predicates off");
    for (int i = 0; i < 2; i++)
        fsh_assert_contains(fsh_test_error(session, "run cuda"),
                            "fusion faulted on softcuda: cuCtxSynchronize failed with "
                            "CUDA_ERROR_ILLEGAL_ADDRESS");
    fsh_assert_contains(fsh_test_text(session, "undo; run cuda"), "matches the reference");
}
END_TEST

START_TEST(the_death_of_the_child_costs_only_one_run)
{
    g_autoptr(FshSession) session = fsh_test_session(CENTRED);
    FshChannel *channel =
        fsh_gpu_load(fsh_session_gpu(session), fsh_session_program(session, NULL, NULL), NULL);
    kill(channel->child.id, SIGKILL);
    fsh_assert_contains(fsh_test_error(session, "run cuda"), "the CUDA driver ended (Killed)");
    fsh_assert_contains(fsh_test_text(session, "run cuda"), "matches the reference");
}
END_TEST

START_TEST(an_interrupt_ends_the_child)
{
    g_autoptr(FshSession) session = fsh_test_session(CENTRED);
    const FshProgram *program = fsh_session_program(session, NULL, NULL);
    FshChannel *channel = fsh_gpu_load(fsh_session_gpu(session), program, NULL);
    pid_t child = channel->child.id;
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, program, NULL);
    g_autoptr(GError) error = NULL;
    fsh_session_progress(session)->interrupted = true;
    ck_assert(!fsh_gpu_run(fsh_session_gpu(session), program, memory, &error));
    ck_assert_int_eq(error->code, FSH_ERROR_INTERRUPTED);
    ck_assert_int_ne(kill(child, 0), 0);
    fsh_session_progress(session)->interrupted = false;
    fsh_assert_contains(fsh_test_text(session, "run cuda"), "matches the reference");
}
END_TEST

/* softcuda refuses the cubin of each module, and so logs each load. */
START_TEST(bind_launches_the_same_module)
{
    char *path = start_log();
    FshSession *session = fsh_test_session(CENTRED "run cuda; bind N=1000; run cuda");
    g_autofree char *log = finish_log(session, path);
    fsh_assert_contains(log, "grid=5,1,1");
    fsh_assert_contains(log, "grid=16,1,1");
    ck_assert_int_eq(count_of(log, "cuModuleLoadData"), 1);
}
END_TEST

START_TEST(bench_never_passes_softcuda_for_a_gpu)
{
    g_setenv("SOFTCUDA_DEVICE", "name=NVIDIA H100", true);
    char *path = start_log();
    FshSession *session = fsh_test_session(CENTRED);
    fsh_assert_contains(fsh_test_error(session, "bench"),
                        "this driver is softcuda, which runs on the CPU; `profile`");
    g_autofree char *log = finish_log(session, path);
    ck_assert_str_eq(log, "");
}
END_TEST

START_TEST(timing_warms_up)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    char *path = start_log();
    FshSession *session = fsh_test_session(CENTRED);
    const FshTiming *timing = time_program(arena, session, 2, NULL);
    g_autofree char *log = finish_log(session, path);
    ck_assert_int_eq(timing->runs, 2);
    ck_assert_int_eq(timing->bytes, 2400);
    ck_assert_int_eq(timing->kernels[0].blocks_per_sm, 32);
    ck_assert_int_eq(count_of(log, "launch fusion"), 3 + 2 + 2);
    ck_assert_ptr_null(strstr(log, "leak"));
}
END_TEST

START_TEST(times_are_shown_beside_a_copy)
{
    float milliseconds[] = {0.011F, 0.003F, 0.002F, 0.006F, 0.005F, 0.001F,
                            0.009F, 0.008F, 0.007F, 0.004F, 0.010F};
    FshTiming timing = {.device = {"A card", .threads_per_sm = 2048},
                        .runs = G_N_ELEMENTS(milliseconds),
                        .program = fsh_summarise_times(milliseconds, G_N_ELEMENTS(milliseconds)),
                        .copy = {3, 2.5, 3.5},
                        .bytes = 6000000,
                        .kernels = &(FshKernelFacts){.registers = 40, .blocks_per_sm = 24}};
    g_autoptr(FshSession) session = fsh_test_session(CENTRED);
    g_autoptr(FshReply) reply = fsh_reply_new();
    fsh_show_timing(reply, fsh_session_program(session, NULL, NULL), &timing);
    fsh_assert_contains(reply->text->str, "6.0 us on A card: 50.0% of the bandwidth of a copy");
    fsh_assert_contains(reply->text->str, "2.0 to 10.0  1000.0");
    fsh_assert_contains(reply->text->str, "40 registers and 0 bytes of local memory a thread; "
                                          "occupancy 75.0%");
    json_t *copy = json_object_get(reply->json, "copy");
    ck_assert_double_eq(json_real_value(json_object_get(copy, "bytes_per_second")), 2e12);
}
END_TEST

static bool has_softcuda(void)
{
    g_autoptr(FshGpu) gpu = fsh_gpu_new(NULL);
    return fsh_gpu_is_usable(gpu) && fsh_gpu_device(gpu, NULL)->is_stand_in;
}

void fsh_add_cuda_tests(TCase *tests)
{
    tcase_add_test(tests, times_are_shown_beside_a_copy);
    if (!has_softcuda()) {
        puts("SKIP the failures of the driver: they need softcuda and NVRTC");
        fflush(stdout);
        return;
    }
    tcase_add_loop_test(tests, each_driver_call_may_fail, 0, G_N_ELEMENTS(driver_calls));
    tcase_add_loop_test(tests, a_device_that_cannot_run_it_says_why, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, the_device_decides_what_is_compiled, 0, G_N_ELEMENTS(other_devices));
    tcase_add_test(tests, a_leak_would_be_seen);
    tcase_add_test(tests, a_faulting_kernel_costs_only_its_run);
    tcase_add_test(tests, the_death_of_the_child_costs_only_one_run);
    tcase_add_test(tests, an_interrupt_ends_the_child);
    tcase_add_test(tests, bind_launches_the_same_module);
    tcase_add_test(tests, bench_never_passes_softcuda_for_a_gpu);
    tcase_add_test(tests, timing_warms_up);
}
