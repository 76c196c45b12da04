/* Each size gets a fork of the session, so the user's own bindings never change. */
#include "search/sweep.h"

#include "running/inputs.h"
#include "search/trial.h"
#include "session/dispatch.h"
#include "session/state.h"

enum { MOST_SIZES = 1000000 };

typedef struct {
    double volume;
    int64_t index; /* row-major among the ranges */
} Point;

static int compare_points(const void *first, const void *second)
{
    const Point *a = first;
    const Point *b = second;
    if (a->volume != b->volume)
        return a->volume < b->volume ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static Point *points_by_volume(FshRangeList ranges, const int64_t *lengths, int64_t count)
{
    Point *points = g_new(Point, count);
    for (int64_t index = 0; index < count; index++) {
        int64_t steps[FSH_MAX_RANK];
        fsh_shape_unravel(ranges.count, lengths, index, steps);
        points[index] = (Point){1, index};
        for (int i = 0; i < ranges.count; i++)
            points[index].volume *= (double)(ranges.items[i].first + steps[i]);
    }
    qsort(points, (size_t)count, sizeof *points, compare_points);
    return points;
}

static char *bindings_at(FshRangeList ranges, const int64_t *lengths, int64_t index)
{
    int64_t steps[FSH_MAX_RANK];
    fsh_shape_unravel(ranges.count, lengths, index, steps);
    GString *text = g_string_new(NULL);
    for (int i = 0; i < ranges.count; i++)
        g_string_append_printf(text, "%s%s=%" PRId64, i ? " " : "", ranges.items[i].name,
                               ranges.items[i].first + steps[i]);
    return g_string_free(text, false);
}

/* The mends, if `set strict off` made any, are the trial's entries from `first` on. */
static void count_mends(const FshSession *trial, int first, FshArena *arena, const char *bindings,
                        FshSweepOutcome *outcome)
{
    if (trial->mends_made == 0 || outcome->mended++ > 0)
        return;
    FshTextList statements = {0};
    for (int i = first; i < MIN(first + trial->mends_made, fsh_journal_length(trial)); i++)
        FSH_PUSH(arena, statements, fsh_journal_entry(trial, i)->text);
    outcome->first_mended = fsh_arena_strdup(arena, bindings);
    outcome->mends = fsh_arena_strdup(arena, fsh_join(arena, statements, "; "));
}

/* False if the sweep is over. */
static bool try_size(FshSession *session, FshArena *arena, const char *bindings,
                     FshSweepOutcome *outcome, GError **error)
{
    g_autoptr(FshSession) trial = fsh_session_fork(session, fsh_journal_length(session), error);
    if (!trial)
        return false;
    g_autofree char *bind = g_strconcat("bind ", bindings, NULL);
    g_autoptr(GError) cause = NULL;
    /* Not from a script, or -D would outrank it. */
    bool is_bound =
        fsh_session_run(trial, bind, &(FshOrigin){.file = "<sweep>", .line = 1}, NULL, &cause);
    if (is_bound) {
        fsh_session_drop_stale_loads(trial);
        /* nvFuser chooses its schedule by the sizes. */
        bool is_nvfusers =
            fsh_session_settings(trial)->uses_nvfuser && fsh_asks_nvfuser_again(trial);
        int length = fsh_journal_length(trial);
        bool has_passed =
            (!is_nvfusers || fsh_session_run(trial, "auto nvfuser", NULL, NULL, &cause)) &&
            fsh_try_statement(trial, session, outcome->statement, &cause);
        count_mends(trial, length, arena, bindings, outcome);
        if (has_passed) {
            outcome->passed++;
            return true;
        }
    }
    if (!fsh_keep_going(fsh_session_progress(session), error))
        return false;
    /* It must not hide a larger size that is wrong. */
    if (cause->code == FSH_ERROR_INCONCLUSIVE) {
        if (outcome->inconclusive++ == 0)
            outcome->doubt = fsh_arena_printf(arena, "at %s: %s", bindings, cause->message);
        return true;
    }
    if (is_bound && !fsh_is_refusal(cause)) {
        if (!fsh_is_misuse(cause))
            outcome->failing = fsh_arena_strdup(arena, bindings);
        return fsh_fail(error, (FshErrorCode)cause->code, "at %s: %s", bindings, cause->message);
    }
    if (outcome->refused++ == 0) {
        outcome->first_refused = fsh_arena_strdup(arena, bindings);
        outcome->refusal = fsh_arena_strdup(arena, cause->message);
    }
    return true;
}

bool fsh_sweep(FshSession *session, FshArena *arena, FshRangeList ranges, const char *statement,
               FshSweepOutcome *outcome, GError **error)
{
    *outcome = (FshSweepOutcome){.statement = statement};
    int64_t lengths[FSH_MAX_RANK];
    for (int i = 0; i < MIN(ranges.count, FSH_MAX_RANK); i++)
        lengths[i] = MIN(ranges.items[i].last - ranges.items[i].first, MOST_SIZES) + 1;
    int64_t count = ranges.count > FSH_MAX_RANK ? -1 : fsh_shape_count(ranges.count, lengths);
    if (count < 0 || count > MOST_SIZES)
        return fsh_fail(error, FSH_ERROR_LIMIT, "a sweep tries at most %d sizes; narrow the ranges",
                        MOST_SIZES);

    g_autofree Point *points = points_by_volume(ranges, lengths, count);
    FshProgress *progress = fsh_session_progress(session);
    for (int64_t i = 0; i < count; i++) {
        g_autofree char *bindings = bindings_at(ranges, lengths, points[i].index);
        if (!try_size(session, arena, bindings, outcome, error))
            return false;
        if (progress->report)
            progress->report(progress->data, (double)(i + 1) / (double)count);
    }
    if (outcome->doubt)
        return fsh_fail(error, FSH_ERROR_INCONCLUSIVE, "%s", outcome->doubt);
    return outcome->passed > 0 || fsh_fail(error, FSH_ERROR_LAUNCH, "no size can run; at %s: %s",
                                           outcome->first_refused, outcome->refusal);
}
