/* Runs each test script with the real fsh, in a scratch copy of its folder.
 *
 *   script-tests [PART]...   only the scripts whose names contain one of the parts
 *
 * A script must exit 0. Its comments may say:
 *   # expect: TEXT    the output has this, after the text of the `expect` before it
 *   # never: TEXT     the output does not have this
 *   # options: ARGS   more arguments for fsh
 *   # needs: nvrtc    or cuda, gpu (softcuda will not do) or nvfuser 0.2.36; it is skipped where
 *                     that is missing
 */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cases.h"
#include "cuda/gpu.h"
#include "test_paths.h"

/* Only a hang should reach the timeout, even under the sanitizers on a busy machine. */
enum { TIMEOUT_SECONDS = 900, SHOWN_OUTPUT_BYTES = 3000 };

enum { NVRTC, CUDA, GPU, NVFUSER, NEED_COUNT };
static const char *const need_names[] = {"nvrtc", "cuda", "gpu", "nvfuser 0.2.36"};

typedef struct {
    const char *fsh;
    bool has[NEED_COUNT];
    atomic_int passed;
    atomic_int skipped;
    atomic_int failed;
} Runner;

static void prepare_child(void *data G_GNUC_UNUSED)
{
    dup2(STDOUT_FILENO, STDERR_FILENO);
    alarm(TIMEOUT_SECONDS);
}

/* `output` gets standard output and standard error together, and may be NULL. */
static bool spawn(const char *folder, const char *const *argv, char **environment, char **output,
                  GError **error)
{
    int status;
    return g_spawn_sync(folder, (char **)argv, environment, G_SPAWN_SEARCH_PATH, prepare_child,
                        NULL, output, NULL, &status, error) &&
           g_spawn_check_wait_status(status, error);
}

static bool needs(const ScriptCase *script, int need)
{
    g_auto(GStrv) needed = find_directives(script->text ? script->text : "", "needs");
    return g_strv_contains((const char *const *)needed, need_names[need]);
}

static bool run_in(const Runner *runner, const ScriptCase *script, const char *scratch,
                   char **output, GError **error)
{
    g_autofree char *name =
        script->folder ? g_path_get_basename(script->name) : g_strdup("help.fsh");
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    g_autofree char *files = g_strconcat(script->folder ? script->folder : "", "/.", NULL);
    const char *copy[] = {"cp", "-R", "--no-preserve=mode", files, scratch, NULL};
    if (script->folder ? !spawn(NULL, copy, NULL, NULL, error)
                       : !g_file_set_contents_full(path, script->text, -1, 0, 0666, error))
        return false;
    g_auto(GStrv) options = find_directives(script->text, "options");
    g_autofree char *line = g_strjoin(" ", "fsh", name, options[0], NULL);
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(line, NULL, &argv, error))
        return false;
    g_free(argv[0]);
    argv[0] = g_strdup(runner->fsh);
    /* What a script expects must not depend on the machine's GPU, unless it asks for one. */
    g_auto(GStrv) environment = g_get_environ();
    if (!needs(script, CUDA) && !needs(script, GPU))
        environment = g_environ_setenv(environment, "CUDA_VISIBLE_DEVICES", "", true);
    return spawn(scratch, (const char *const *)argv, environment, output, error);
}

/* What is wrong with the output, or NULL. */
static char *check_output(const char *text, const char *output)
{
    g_auto(GStrv) expected = find_directives(text, "expect");
    const char *rest = output;
    for (char **part = expected; *part; part++) {
        const char *found = strstr(rest, *part);
        if (!found)
            return g_strdup_printf(strstr(output, *part) ? "out of order: %s" : "missing: %s",
                                   *part);
        rest = found + strlen(*part);
    }
    g_auto(GStrv) forbidden = find_directives(text, "never");
    for (char **part = forbidden; *part; part++)
        if (strstr(output, *part))
            return g_strdup_printf("present: %s", *part);
    return NULL;
}

static void run_case(void *item, void *data)
{
    const ScriptCase *script = item;
    Runner *runner = data;
    for (int need = 0; need < NEED_COUNT; need++)
        if (needs(script, need) && !runner->has[need]) {
            printf("SKIP %s: it needs %s\n", script->name, need_names[need]);
            runner->skipped++;
            return;
        }
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    g_autofree char *problem = NULL;
    g_autofree char *scratch = g_dir_make_tmp("fsh-test-XXXXXX", &error);
    if (!script->text)
        problem = g_strdup("there is no script");
    else if (scratch && run_in(runner, script, scratch, &output, &error))
        problem = check_output(script->text, output);
    else
        problem = g_strdup(error->message);
    if (scratch)
        spawn(NULL, (const char *[]){"rm", "-rf", scratch, NULL}, NULL, NULL, NULL);
    const char *shown = output ? output : "";
    shown += strlen(shown) - MIN(strlen(shown), SHOWN_OUTPUT_BYTES);
    if (problem)
        printf("FAIL %s: %s\n%s\n", script->name, problem, shown);
    ++*(problem ? &runner->failed : &runner->passed);
}

/* Any other failure of `ptx` must fail the scripts, not skip them. */
static bool find_nvrtc(const Runner *runner)
{
    const char *argv[] = {runner->fsh, "-c", "input A f32[1]; B = -A; output B; ptx", NULL};
    g_autofree char *output = NULL;
    return spawn(NULL, argv, NULL, &output, NULL) || !output || !strstr(output, "is missing");
}

static bool find_nvfuser(const Runner *runner)
{
    const char *argv[] = {runner->fsh, "-c",
                          "input A f32[1]; B = -A; output B; set nvfuser 0.2.36; auto nvfuser",
                          NULL};
    g_autofree char *output = NULL;
    return spawn(NULL, argv, NULL, &output, NULL) || !output || !strstr(output, "is not installed");
}

static void look_around(Runner *runner)
{
    g_autoptr(FshGpu) gpu = fsh_gpu_new(NULL);
    runner->has[NVFUSER] = find_nvfuser(runner);
    runner->has[NVRTC] = find_nvrtc(runner);
    runner->has[CUDA] = fsh_gpu_is_usable(gpu);
    runner->has[GPU] = runner->has[CUDA] && !fsh_gpu_device(gpu, NULL)->is_stand_in;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Runner runner = {.fsh = BUILD_FOLDER "/fsh"};
    ScriptCaseList all = find_cases(arena, SOURCE_FOLDER);
    ScriptCaseList chosen = {0};
    bool has_needs = false;
    FSH_EACH (script, all)
        if (is_chosen(script.name, argv + 1)) {
            FSH_PUSH(arena, chosen, script);
            has_needs |= script.text && strstr(script.text, "# needs:");
        }
    if (has_needs)
        look_around(&runner);

    GThreadPool *pool =
        g_thread_pool_new(run_case, &runner, (int)g_get_num_processors(), true, NULL);
    for (int i = 0; i < chosen.count; i++)
        g_thread_pool_push(pool, &chosen.items[i], NULL);
    g_thread_pool_free(pool, false, true);
    printf("Scripts: %d passed, %d failed, %d skipped\n", runner.passed, runner.failed,
           runner.skipped);
    return runner.failed > 0 || chosen.count == 0;
}
