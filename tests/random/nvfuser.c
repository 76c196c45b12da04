/* A child process takes a batch of seeds, so that one warm worker serves them all. It reports each
 * finding on a line: the seed, the kind and the message, with tabs between. If it dies, the next
 * one goes on after the seed that it had begun. */
#include "nvfuser.h"

#include <stdlib.h>

#include "../unit/random_run.h"
#include "../unit/random_script.h"
#include "base/file.h"
#include "child.h"
#include "facts.h"
#include "search/trial.h"
#include "session/dispatch.h"
#include "session/script.h"
#include "tally.h"

enum { BATCH = 100, MOST_SECONDS = 300, WRITTEN_OF_A_KIND = 6 };

typedef struct {
    int first;
    int end;
    bool is_automatic;
    const char *folder;
    GHashTable *counts;
    int failures;
} Campaign;

static const char begun[] = "begun";

/* Without the steps that nvFuser's Python lacks, and those that fsh then refuses. */
static char *script_of(const Campaign *campaign, int seed)
{
    static const char unsaid[] =
        "^(circular_buffer|pad_shared|pad_to_warp|swizzle|compute_with|set_loop|resize|"
        "add_loop|loops_like|propagate_resize|\\w+_transform) |"
        "^(split|merge) \\w+\\.alloc| group$|= rfactor\\(\\[";
    g_autofree char *text = fsh_random_script(
        (uint64_t)seed, campaign->is_automatic ? FSH_RANDOM_DEFINITION : FSH_RANDOM_SCHEDULED);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_autoptr(FshSession) session = fsh_session_new();
    GString *script = g_string_new(NULL);
    for (int i = 0; lines[i]; i++)
        if (*lines[i] && !g_regex_match_simple(unsaid, lines[i], 0, 0) &&
            fsh_session_run(session, lines[i], NULL, NULL, NULL))
            g_string_append_printf(script, "%s\n", lines[i]);
    return g_string_free(script, false);
}

static const char *request_of(const Campaign *campaign)
{
    return campaign->is_automatic ? "auto nvfuser" : "set lowering nvfuser";
}

static void report_finding(FILE *report, int seed, const char *kind, const char *message)
{
    g_autofree char *line = g_strdelimit(g_strdup(message), "\n\t", ' ');
    fprintf(report, "%d\t%s\t%s\n", seed, kind, line);
    fflush(report);
}

static char *kind_of(const GError *error)
{
    g_autofree char *words = fsh_failure_kind(error);
    if (error->code == FSH_ERROR_NVFUSER && g_str_has_prefix(error->message, "nvFuser's"))
        return g_strdup("nvFuser's kernel: does not compile");
    if (error->code == FSH_ERROR_NVFUSER)
        return g_strndup(error->message, strcspn(error->message, "\n"));
    if (error->code == FSH_ERROR_FAULT || error->code == FSH_ERROR_MISMATCH)
        return g_strconcat("nvFuser's kernel: ", words, NULL);
    if (error->code == FSH_ERROR_SCHEDULE && strstr(error->message, "Python cannot say"))
        return g_strdup("refused: nvFuser's Python cannot say it");
    if (error->code == FSH_ERROR_INCONCLUSIVE)
        return g_strdup("inconclusive");
    return g_strconcat(fsh_is_refusal(error) ? "refused: " : "FAILED: ", words, NULL);
}

static void run_seed(const Campaign *campaign, FshSession *root, int seed, FILE *report)
{
    report_finding(report, seed, begun, "");
    g_autofree char *text = script_of(campaign, seed);
    g_autoptr(GString) script = g_string_new(text);
    g_autoptr(FshSession) session = fsh_session_fork(root, 0, NULL);
    g_autoptr(GError) error = NULL;
    if (!fsh_session_run_script(session, "random.fsh", text, NULL))
        g_error("the script does not replay");
    if (!campaign->is_automatic && !fsh_mend_script(session, script, NULL)) {
        report_finding(report, seed, "refused: fsh cannot mend the schedule", "");
        return;
    }
    g_autoptr(FshReply) answer = fsh_reply_new();
    bool is_scheduled = fsh_session_run(session, request_of(campaign), NULL, answer, &error);
    g_autoptr(FshReply) verdict = fsh_reply_new();
    if (is_scheduled && fsh_session_run(session, "run sim", NULL, verdict, &error)) {
        bool is_judged = g_str_has_prefix(verdict->text->str, "matches");
        if (is_judged || strstr(verdict->text->str, "random numbers"))
            report_finding(report, seed, is_judged ? "right" : "clean, but its numbers are random",
                           "");
        else
            report_finding(report, seed, "FAILED: not judged", verdict->text->str);
    } else {
        g_autofree char *kind = kind_of(error);
        report_finding(report, seed, kind, error->message);
    }
    if (json_array_size(json_object_get(answer->json, "rewritten"))) {
        report_finding(report, seed, "facts: not compared, since nvFuser rewrote operations", "");
    } else if (is_scheduled) {
        FshFactList facts = fsh_compare_facts(answer->arena, session, !campaign->is_automatic);
        FSH_EACH (fact, facts)
            report_finding(report, seed, fsh_arena_printf(answer->arena, "facts: %s", fact.kind),
                           fact.detail);
    }
}

static void run_batch(void *data, FILE *report)
{
    const Campaign *campaign = data;
    g_autoptr(FshSession) root = fsh_session_new();
    for (int seed = campaign->first; seed < MIN(campaign->end, campaign->first + BATCH); seed++)
        run_seed(campaign, root, seed, report);
}

static void record(Campaign *campaign, int seed, const char *kind, const char *message)
{
    campaign->failures += g_ascii_isupper(*kind);
    bool is_early = fsh_tally(campaign->counts, kind) <= WRITTEN_OF_A_KIND;
    if (!*message || (!is_early && g_str_has_prefix(kind, "nvFuser ")))
        return;
    g_autofree char *script = script_of(campaign, seed);
    g_autofree char *text =
        g_strdup_printf("# %s\n%s%s%s\nrun sim\n", message, script,
                        campaign->is_automatic ? "" : "mend\n", request_of(campaign));
    g_autofree char *path = g_strdup_printf("%s/%d.fsh", campaign->folder, seed);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(campaign->folder, 0777);
    if (!fsh_write_file(path, text, strlen(text), &error))
        g_printerr("%s\n", error->message);
    printf("%s: %s: %s\n", path, kind, message);
    fflush(stdout);
}

int fsh_run_campaign(int first, int count, bool is_automatic, const char *folder)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Campaign campaign = {first, first + count, is_automatic, folder, counts, 0};
    while (campaign.first < campaign.end) {
        FshChildResult result = fsh_run_in_child(run_batch, &campaign, MOST_SECONDS);
        g_auto(GStrv) lines = g_strsplit(result.report, "\n", 0);
        int seed = campaign.first;
        for (int i = 0; lines[i]; i++) {
            g_auto(GStrv) fields = g_strsplit(lines[i], "\t", 3);
            if (g_strv_length(fields) < 3)
                continue;
            seed = (int)strtol(fields[0], NULL, 10);
            if (!g_str_equal(fields[1], begun))
                record(&campaign, seed, fields[1], fields[2]);
        }
        g_autofree char *crash = g_strconcat("CRASHED: ", result.death, NULL);
        if (result.death)
            record(&campaign, seed, crash, result.death);
        campaign.first = seed + 1;
        fsh_child_result_clear(&result);
    }
    printf("\n%d scripts from seed %d, %d failed:\n", count, first, campaign.failures);
    fsh_print_tally(counts, true);
    return campaign.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
