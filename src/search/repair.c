#include "search/repair.h"

#include "schedule/inlining.h"
#include "schedule/propagate.h"
#include "session/arguments.h"
#include "session/dispatch.h"
#include "steps/text.h"

/* Past this many `inline_at`, one `inline_most` is the smaller change. */
enum { MOST_INLINE_STATEMENTS = 3 };
/* `propagate` gives every tensor the whole history, so past this it is no small change. */
enum { LONGEST_HISTORY_PROPAGATED = 200 };

typedef __typeof__(((FshRepair *)NULL)->edits) EditList;

typedef struct {
    FshArena *arena;
    FshSession *session;
    const FshMappingQuery *query;
    const char *const *names;
    FshRepair *repair;
} Search;

static bool is_found(const Search *search)
{
    return search->repair->edits.count > 0;
}

/* The fusion keeps copies of origins. -1 for one that is not in the journal. */
static int journal_index(const FshSession *session, const FshOrigin *origin)
{
    for (int i = fsh_journal_length(session) - 1; origin && i >= 0; i--) {
        const FshOrigin *entry = fsh_journal_entry(session, i);
        if (entry->line == origin->line && strcmp(entry->text, origin->text) == 0 &&
            g_strcmp0(entry->file, origin->file) == 0)
            return i;
    }
    return -1;
}

/* A fork with one change, or with none if it is empty; NULL if the script then fails. */
static FshSession *fork_with(const Search *search, FshEdit edit)
{
    int length = fsh_journal_length(search->session);
    int index = edit.statement ? journal_index(search->session, edit.statement) : length - 1;
    if (index < 0)
        return NULL;
    g_autoptr(FshSession) fork = fsh_session_fork(search->session, index + !edit.removes, NULL);
    if (!fork || (edit.step && !fsh_session_apply(fork, edit.step, NULL, NULL)))
        return NULL;
    for (int i = index + 1; i < length; i++)
        if (!fsh_session_repeat(fork, fsh_journal_entry(search->session, i), NULL))
            return NULL;
    return g_steal_pointer(&fork);
}

/* A change can renumber axes, so a name must still lead to the same tensor. */
static bool find_axes(const Search *search, FshSession *fork, FshAxis **axes)
{
    for (int i = 0; i < 2; i++) {
        const FshNode *node =
            fsh_parse_expression(search->arena, search->names[i], (FshPosition){1, 1}, NULL);
        axes[i] = node ? fsh_find_axis(fsh_session_fusion(fork), node, NULL) : NULL;
        if (!axes[i] || strcmp(axes[i]->tensor->name, search->query->axes[i]->tensor->name) != 0)
            return false;
    }
    return axes[0] != axes[1];
}

static bool is_mapped_in(const Search *search, FshSession *fork, FshMode mode)
{
    FshAxis *axes[2];
    return find_axes(search, fork, axes) &&
           fsh_mapped(fsh_id_model_graph(fsh_session_model(fork), mode), axes[0], axes[1]);
}

static void accept_if_mapped(Search *search, FshSession *fork, EditList edits)
{
    if (!is_mapped_in(search, fork, search->query->mode))
        return;
    search->repair->edits = edits;
    g_autoptr(GError) error = NULL;
    if (!fsh_session_lowering(fork, fsh_pass_count(), &error) &&
        fsh_session_lowering(search->session, fsh_pass_count(), NULL))
        search->repair->breakage = fsh_arena_strdup(search->arena, error->message);
}

/* A position that ends on a broadcast would be stepped back over it. */
static FshStep *inline_step(FshArena *arena, const FshGap *gap)
{
    FshAxisList loop = gap->axis->tensor->loop;
    int position = MAX(gap->position, 1);
    while (position < loop.count && loop.items[position - 1]->kind == FSH_AXIS_BROADCAST)
        position++;
    return fsh_step_copy(arena, &(FshStep){FSH_STEP_INLINE_AT, gap->axis->tensor->name,
                                           .numbers = FSH_NUMBERS(position)});
}

/* Goes on to inline whatever still lies between the two axes. */
static void close_gaps(Search *search, FshSession *fork, EditList edits)
{
    FshAxis *axes[2];
    if (!find_axes(search, fork, axes))
        return;
    FshSeparation separation =
        fsh_separation(search->arena, fsh_session_model(fork), FSH_MODE_LOOP, axes[0], axes[1]);
    if (separation.kind != FSH_APART_NOT_INLINED)
        return;
    int first = edits.count;
    FSH_EACH (gap, separation.gaps) {
        static const FshStep everything = {.kind = FSH_STEP_INLINE_MOST};
        const FshStep *step = separation.gaps.count > MOST_INLINE_STATEMENTS
                                  ? &everything
                                  : inline_step(search->arena, &gap);
        /* One step inlines a tensor into both its neighbours on the way. */
        if (edits.count == first || strcmp(fsh_step_text(search->arena, FSH_LAST(edits).step),
                                           fsh_step_text(search->arena, step)) != 0)
            FSH_PUSH(search->arena, edits, (FshEdit){.step = step});
    }
    for (int i = first; i < edits.count; i++)
        if (!fsh_session_apply(fork, edits.items[i].step, NULL, NULL))
            return;
    accept_if_mapped(search, fork, edits);
}

static void try_edit(Search *search, FshEdit edit)
{
    if (is_found(search) || (edit.removes && !edit.statement))
        return;
    search->repair->attempts++;
    g_autoptr(FshSession) fork = fork_with(search, edit);
    if (!fork)
        return;
    EditList edits = {0};
    if (edit.step)
        edit.step = fsh_step_copy(search->arena, edit.step);
    if (edit.step || edit.removes)
        FSH_PUSH(search->arena, edits, edit);
    if (search->query->mode == FSH_MODE_LOOP && !is_mapped_in(search, fork, FSH_MODE_LOOP))
        close_gaps(search, fork, edits);
    else
        accept_if_mapped(search, fork, edits);
}

/* At the end or, since inlining fixes a tensor's loops, right after `cause`. */
static void try_adding(Search *search, FshStep step, const FshOrigin *cause)
{
    try_edit(search, (FshEdit){.step = &step});
    if (cause && journal_index(search->session, cause) + 1 < fsh_journal_length(search->session))
        try_edit(search, (FshEdit){cause, false, &step});
}

/* NULL unless `origin` is a step that makes no tensor. */
static const FshStep *step_at(const Search *search, const FshOrigin *origin)
{
    int index = journal_index(search->session, origin);
    const FshStep *step = index < 0 ? NULL : fsh_journal_step(search->session, index);
    return step && step->results.count == 0 ? step : NULL;
}

/* Only scheduling is ever left out: the fusion must go on computing what it did. */
static void try_dropping(Search *search, const FshOrigin *origin)
{
    if (step_at(search, origin))
        try_edit(search, (FshEdit){origin, true, NULL});
}

static void try_other_factor(Search *search, const FshTransform *split, const FshTransform *model)
{
    const FshStep *written = step_at(search, split->origin);
    if (!written || written->kind != FSH_STEP_SPLIT || split->kind != FSH_SPLIT)
        return;
    FshStep step = *written;
    step.numbers = FSH_NUMBERS(written->numbers.items[0], fsh_size(model->factor));
    step.choice = !model->factor_is_inner;
    try_edit(search, (FshEdit){split->origin, true, &step});
}

static int loop_position_like(const Search *search, const FshTensor *tensor, const FshAxis *axis)
{
    const FshValGraph *graph =
        fsh_id_model_graph(fsh_session_model(search->session), FSH_MODE_BROADCAST);
    for (int i = 0; i < tensor->loop.count; i++)
        if (fsh_mapped(graph, tensor->loop.items[i], axis))
            return i;
    return -1;
}

static void try_missing_transform(Search *search, const FshTensor *tensor,
                                  const FshTransform *model)
{
    FshArena *arena = search->arena;
    int first = loop_position_like(search, tensor, model->inputs[0]);
    int last = loop_position_like(search, tensor, model->inputs[model->input_count - 1]);
    if (first < 0 || last < 0 || model->kind == FSH_RESIZE)
        return;
    try_adding(search,
               model->kind == FSH_MERGE ? fsh_merge_step(arena, tensor->name, first, last)
                                        : (FshStep){FSH_STEP_SPLIT, tensor->name,
                                                    FSH_NUMBERS(first, fsh_size(model->factor)),
                                                    .choice = !model->factor_is_inner},
               model->origin);
}

static const FshOrigin *later_origin(const Search *search, const FshTransform *const *transforms)
{
    const FshOrigin *first = transforms[0] ? transforms[0]->origin : NULL;
    const FshOrigin *second = transforms[1] ? transforms[1]->origin : NULL;
    return journal_index(search->session, first) > journal_index(search->session, second) ? first
                                                                                          : second;
}

static void try_propagating(Search *search, const FshTensor *from, const FshOrigin *cause)
{
    if (from)
        try_adding(search, (FshStep){FSH_STEP_PROPAGATE, .tensor = from->name}, cause);
}

static void repair_transforms(Search *search, const FshSeparation *separation)
{
    const FshTransform *const *transforms = separation->transforms;
    const FshOrigin *cause = later_origin(search, transforms);
    if (separation->kind == FSH_APART_PARAMETERS) {
        int later = cause == transforms[1]->origin;
        try_other_factor(search, transforms[later], transforms[!later]);
        try_other_factor(search, transforms[!later], transforms[later]);
    } else if (separation->kind == FSH_APART_ONE_SIDED) {
        if (separation->axes[0]->tensor)
            try_missing_transform(search, separation->axes[0]->tensor, transforms[1]);
        try_dropping(search, cause);
    }
    if (separation->history > LONGEST_HISTORY_PROPAGATED)
        return;
    try_propagating(search, separation->axes[1]->tensor, cause);
    try_propagating(search, separation->axes[0]->tensor, cause);
}

static void repair_inlining(Search *search, const FshGap *gap)
{
    const FshTensor *producer = gap->axis->tensor;
    try_edit(search, (FshEdit){0});
    FshInlineLimit limit = fsh_inline_limit(fsh_session_fusion(search->session), producer);
    if (limit.rule == FSH_INLINE_PARALLEL)
        try_dropping(search, limit.axis->parallelized_by);
    if (limit.rule == FSH_INLINE_CONSUMER_PARALLEL)
        try_dropping(search, limit.counterpart->parallelized_by);
    if (limit.rule != FSH_INLINE_MISMATCH)
        return;
    const char *consumer = limit.consumer->name;
    try_edit(search,
             (FshEdit){.step = &(FshStep){FSH_STEP_COMPUTE_AT, producer->name, FSH_NUMBERS(-1),
                                          FSH_COMPUTE_AT_BEST_EFFORT, .names = {&consumer, 1, 0}}});
    try_propagating(search, limit.consumer, NULL);
}

/* A copy of an input is computed, so its loop can be shared. */
static void try_caching(Search *search, const FshTensor *input)
{
    FshAxis *const *axes = search->query->axes;
    const char *name = fsh_arena_printf(search->arena, "%s_cache", input->name);
    if (input != axes[0]->tensor && input != axes[1]->tensor)
        try_edit(search, (FshEdit){.step = &(FshStep){FSH_STEP_CACHE_AFTER, input->name,
                                                      .results = {&name, 1, 0}}});
}

bool fsh_find_repair(FshArena *arena, FshSession *session, const FshMappingQuery *query,
                     const char *const *names, const FshSeparation *separation, FshRepair *repair,
                     GError **error)
{
    Search search = {arena, session, query, names, repair};
    *repair = (FshRepair){0};
    if (!query->axes[0]->tensor || !query->axes[1]->tensor)
        return true;
    switch (separation->kind) {
    case FSH_APART_ONE_SIDED:
    case FSH_APART_PARAMETERS:
    case FSH_APART_ORDER:
    case FSH_APART_DIFFERENT:
    case FSH_APART_TWINS:
        repair_transforms(&search, separation);
        break;
    case FSH_APART_NOT_INLINED:
        repair_inlining(&search, &separation->gaps.items[0]);
        break;
    case FSH_APART_INPUT:
        try_caching(&search, separation->gaps.items[0].axis->tensor);
        break;
    default:
        break;
    }
    return fsh_keep_going(fsh_session_progress(session), error);
}
