/* The long random run: generates, lowers and runs many scripts, each in a process of its own,
 * writes those that fail, and counts outcomes and features. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "../unit/random_run.h"
#include "../unit/random_script.h"
#include "base/file.h"
#include "child.h"
#include "nvfuser.h"
#include "search/shrink.h"
#include "search/trial.h"
#include "session/dispatch.h"
#include "session/script.h"
#include "tally.h"

/* A case takes milliseconds. */
enum { MOST_SECONDS = 30 };

typedef struct {
    int first;
    int count;
    int shrunk_of_a_kind;
    gboolean uses_auto;
    gboolean uses_nvfuser;
    gboolean writes_refusals;
    gboolean only_prints;
    const char *back_end;
    const char *folder;
} Options;

typedef struct {
    const Options *options;
    int seed;
    FshTextList lines;   /* while it is being shrunk */
    const char *verdict; /* likewise */
} Case;

/* A child reports its statements, and then lines that start with one of these. */
static const char verdict_mark[] = "\n# verdict: ";
static const char message_mark[] = "\n# message: ";
static const char features_mark[] = "\n# features: ";
static const char mended_mark[] = "\n# mended";
static const char refused_mark[] = "\n# refused lines: ";

static char *script_of(const Case *test, FILE *attempts)
{
    bool uses_auto = test->options->uses_auto;
    return fsh_random_script_logged(
        (uint64_t)test->seed, uses_auto ? FSH_RANDOM_DEFINITION : FSH_RANDOM_SCHEDULED, attempts);
}

static void report_error(const Options *options, GError *error, FILE *report)
{
    if (error->code == FSH_ERROR_INCONCLUSIVE) {
        fprintf(report, "%sinconclusive", verdict_mark);
    } else {
        g_autofree char *kind = fsh_failure_kind(error);
        fprintf(report, "%s%s: %s", verdict_mark,
                fsh_is_refusal(error) && !options->uses_auto ? "refused" : "FAILED", kind);
    }
    fprintf(report, "%s%s", message_mark, g_strdelimit(error->message, "\n", ' '));
}

static bool report_run(const Options *options, FshSession *session, FILE *report)
{
    g_autofree char *run = g_strconcat("run ", options->back_end, NULL);
    g_autoptr(GError) error = NULL;
    fflush(report);
    if ((!options->uses_auto || fsh_session_run(session, "auto", NULL, NULL, &error)) &&
        fsh_check_and_run(session, run, &error)) {
        fprintf(report, "%sright", verdict_mark);
        return true;
    }
    report_error(options, error, report);
    return false;
}

static void run_case(void *data, FILE *report)
{
    const Case *test = data;
    g_autofree char *text = script_of(test, report);
    g_autoptr(GString) script = g_string_new(text);
    g_autoptr(FshSession) session = fsh_session_new();
    if (!fsh_session_run_script(session, "random.fsh", text, NULL))
        g_error("the script does not replay");
    g_autoptr(GError) error = NULL;
    fflush(report);
    if (!test->options->uses_auto && !fsh_mend_script(session, script, &error)) {
        report_error(test->options, error, report);
        return;
    }
    if (script->len > strlen(text))
        fprintf(report, "%s%s", script->str + strlen(text), mended_mark);
    if (!report_run(test->options, session, report))
        return;
    g_autoptr(GPtrArray) features = fsh_script_features(session, script->str);
    fputs(features_mark, report);
    for (guint i = 0; i < features->len; i++)
        fprintf(report, "%s ", (const char *)features->pdata[i]);
}

static void run_lines(void *data, FILE *report)
{
    const Case *test = data;
    g_autoptr(FshSession) session = fsh_session_new();
    g_autofree bool *was_refused = g_new0(bool, test->lines.count + 1);
    fsh_try_lines(session, test->lines.items, test->lines.count, was_refused);
    fputs(refused_mark, report);
    for (int i = 0; i < test->lines.count; i++)
        fputc(was_refused[i] ? 'x' : '.', report);
    report_run(test->options, session, report);
}

static char *field(const FshChildResult *result, const char *mark)
{
    const char *start = strstr(result->report, mark);
    start = start ? start + strlen(mark) : "";
    return g_strndup(start, strcspn(start, "\n"));
}

static char *verdict_of(const FshChildResult *result)
{
    if (!result->death)
        return field(result, verdict_mark);
    /* Names and sizes change as a script shrinks. */
    g_autofree char *words =
        fsh_failure_kind(&(GError){FSH_ERROR, FSH_ERROR_ASSERTION, result->death});
    bool has_place = g_str_has_prefix(result->death, "ERROR:") || !strchr(result->death, ':');
    return g_strconcat("CRASHED: ", has_place ? result->death : words, NULL);
}

static bool still_fails(FshTextList lines, bool *was_refused, void *data)
{
    Case *test = data;
    test->lines = lines;
    FshChildResult result = fsh_run_in_child(run_lines, test, MOST_SECONDS);
    g_autofree char *verdict = verdict_of(&result);
    g_autofree char *refusals = field(&result, refused_mark);
    for (int i = 0; refusals[i]; i++)
        was_refused[i] = refusals[i] == 'x';
    fsh_child_result_clear(&result);
    return g_str_equal(verdict, test->verdict);
}

static void write_lines(Case *test, FshTextList lines, const char *suffix)
{
    test->lines = lines;
    FshChildResult result = fsh_run_in_child(run_lines, test, MOST_SECONDS);
    g_autofree char *message = result.death ? g_strdup(result.death) : field(&result, message_mark);
    g_autofree char *refusals = field(&result, refused_mark);
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_append_printf(script, "# %s\n", message);
    for (int i = 0; i < lines.count; i++)
        if (!*refusals || refusals[i] != 'x')
            g_string_append_printf(script, "%s\n", lines.items[i]);
    g_string_append_printf(script, "%srun %s\n", test->options->uses_auto ? "auto\n" : "",
                           test->options->back_end);
    fsh_child_result_clear(&result);
    g_autofree char *path = g_strdup_printf("%s/%d%s", test->options->folder, test->seed, suffix);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(test->options->folder, 0777);
    if (!fsh_write_file(path, script->str, script->len, &error))
        g_printerr("%s\n", error->message);
    printf("%s: %s\n", path, test->verdict);
}

static void write_failure(Case *test, const char *report, bool shrinks)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_auto(GStrv) all = g_strsplit(report, "\n", 0);
    FshTextList lines = {0};
    for (int i = 0; all[i]; i++)
        if (*all[i] && *all[i] != '#')
            FSH_PUSH(arena, lines, all[i]);
    write_lines(test, lines, ".fsh");
    if (shrinks)
        write_lines(test, fsh_shrink(arena, &(FshShrinker){still_fails, test, NULL, 0}, lines),
                    ".small.fsh");
}

/* Each trial of a hang would take as long again. */
static bool has_hung(const FshChildResult *result)
{
    return strstr(result->death ? result->death : result->report, g_strsignal(SIGXCPU)) != NULL;
}

static int run_all(const Options *options)
{
    g_autoptr(GHashTable) verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) features = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) mended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int failures = 0;
    for (int i = 0; i < options->count; i++) {
        Case test = {.options = options, .seed = options->first + i};
        FshChildResult result = fsh_run_in_child(run_case, &test, MOST_SECONDS);
        g_autofree char *verdict = verdict_of(&result);
        test.verdict = verdict;
        bool is_early = fsh_tally(verdicts, verdict) <= options->shrunk_of_a_kind;
        bool has_failed = g_ascii_isupper(*verdict);
        failures += has_failed;
        if (strstr(result.report, mended_mark))
            fsh_tally(mended, verdict);
        if (has_failed || (options->writes_refusals && is_early && !g_str_equal(verdict, "right")))
            write_failure(&test, result.report, is_early && !has_hung(&result));
        g_autofree char *used = field(&result, features_mark);
        g_auto(GStrv) words = g_strsplit(g_strchomp(used), " ", 0);
        for (int k = 0; words[k]; k++)
            fsh_tally(features, words[k]);
        fsh_child_result_clear(&result);
    }
    printf("\n%d scripts from seed %d, %d failed:\n", options->count, options->first, failures);
    fsh_print_tally(verdicts, true);
    printf("\nOf those, after `mend`:\n");
    fsh_print_tally(mended, true);
    printf("\nScripts that ran right, by what they use:\n");
    fsh_print_tally(features, false);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    Options options = {.count = 1000, .shrunk_of_a_kind = 2};
    g_autofree char *back_end = NULL;
    g_autofree char *folder = NULL;
    const GOptionEntry entries[] = {
        {"first", 0, 0, G_OPTION_ARG_INT, &options.first, "The first seed (0)", "N"},
        {"count", 0, 0, G_OPTION_ARG_INT, &options.count, "How many scripts (1000)", "N"},
        {"backend", 0, 0, G_OPTION_ARG_STRING, &back_end, "Where they run (sim)", "sim|cuda"},
        {"auto", 0, 0, G_OPTION_ARG_NONE, &options.uses_auto, "Let `auto` schedule them", NULL},
        {"nvfuser", 0, 0, G_OPTION_ARG_NONE, &options.uses_nvfuser,
         "Run the installed nvFuser's kernels, and compare its facts with fsh's", NULL},
        {"folder", 0, 0, G_OPTION_ARG_FILENAME, &folder, "For failing scripts (failures)", "DIR"},
        {"shrink", 0, 0, G_OPTION_ARG_INT, &options.shrunk_of_a_kind,
         "Shrink this many failures of each kind (2)", "N"},
        {"refusals", 0, 0, G_OPTION_ARG_NONE, &options.writes_refusals, "Shrink refusals too",
         NULL},
        {"print", 0, 0, G_OPTION_ARG_NONE, &options.only_prints, "Only print the scripts", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- run random fusions and schedules");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc > 1) {
        g_printerr("error: %s\n", error ? error->message : "unexpected word; see --help");
        return 2;
    }
    options.back_end = back_end ? back_end : "sim";
    options.folder = folder ? folder : "failures";
    for (int i = 0; options.only_prints && i < options.count; i++) {
        g_autofree char *script = script_of(&(Case){&options, .seed = options.first + i}, NULL);
        printf("# seed %d\n%s\n", options.first + i, script);
    }
    if (options.uses_nvfuser && !options.only_prints)
        return fsh_run_campaign(options.first, options.count, options.uses_auto, options.folder);
    return options.only_prints ? EXIT_SUCCESS : run_all(&options);
}
