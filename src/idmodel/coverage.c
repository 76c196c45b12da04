#include "idmodel/coverage.h"

#include "idmodel/traversal.h"

static bool all_marked(const FshValGraph *graph, const FshMarks *marks, FshAxisList axes)
{
    return FSH_ALL(axis, axes, fsh_is_marked(marks, fsh_group_of(graph, axis)));
}

typedef struct {
    FshArena *scratch;
    const FshValGraph *exact;
    const int *components; /* once they are needed */
    FshMarks is_source;
    FshMarks explored;
    FshMarks known;
} SourceSearch;

/* The transforms behind `group`, back to what can be had without it, which it marks as known: the
 * other sources, and all that is not on a cycle through it. */
static FshTransformList history_of(SourceSearch *search, FshGroup group)
{
    FshTransformList history = fsh_group_definitions(search->scratch, search->exact, group);
    if (history.count > 0 && !search->components)
        search->components = fsh_graph_components(search->scratch, search->exact);
    fsh_marks_clear(&search->explored);
    fsh_marks_clear(&search->known);
    fsh_mark(&search->explored, group);
    for (int next = 0; next < history.count; next++) {
        FshAxisList inputs = fsh_transform_end(history.items[next], FSH_USES);
        FSH_EACH (input, inputs) {
            FshGroup earlier = fsh_group_of(search->exact, input);
            if (!fsh_mark(&search->explored, earlier))
                continue;
            if (fsh_is_marked(&search->is_source, earlier) ||
                search->components[earlier] != search->components[group])
                fsh_mark(&search->known, earlier);
            else
                FSH_EACH_SLOT (slot, search->exact, earlier, FSH_DEFINITIONS)
                    FSH_PUSH(search->scratch, history,
                             search->exact->transforms[slot / FSH_SLOTS].transform);
        }
    }
    return history;
}

static bool derives_from_others(SourceSearch *search, FshGroup group)
{
    FshTransformList history = history_of(search, group);
    for (bool grew = true; grew;) {
        grew = false;
        for (int i = history.count - 1; i >= 0; i--) {
            const FshTransform *step = history.items[i];
            if (!all_marked(search->exact, &search->known, fsh_transform_end(step, FSH_USES)))
                continue;
            for (int k = 0; k < step->output_count; k++)
                grew |= fsh_mark(&search->known, fsh_group_of(search->exact, step->outputs[k]));
        }
    }
    return fsh_is_marked(&search->known, group);
}

/* An input that is added to a reshaped tensor is no source: the reshape makes it. */
FshIntList fsh_source_groups(FshArena *arena, const FshIdModel *model)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    const FshValGraph *exact = model->kernel_graphs[FSH_MODE_EXACT];
    int count = model->factory.axis_count;
    SourceSearch search = {scratch,
                           exact,
                           NULL,
                           fsh_marks_new(scratch, count),
                           fsh_marks_new(scratch, count),
                           fsh_marks_new(scratch, count)};

    FshIntList candidates = {0};
    FSH_EACH (axis, model->unpaired_roots)
        if (fsh_mark(&search.is_source, fsh_group_of(exact, axis)))
            FSH_PUSH(scratch, candidates, fsh_group_of(exact, axis));

    FshIntList sources = {0};
    FSH_EACH (group, candidates) {
        if (derives_from_others(&search, group))
            fsh_unmark(&search.is_source, group);
        else
            FSH_PUSH(arena, sources, group);
    }
    return sources;
}

/* A group has at most one token of its own, so a token is known by its group. */
typedef struct {
    FshAxisList tokens;
    FshGroup parent; /* of its own token: the split's input, or FSH_NONE for a source */
    int side;
    int birth;
    bool is_parent;
} Cover;

typedef struct {
    FshGroup covering;
    FshGroup covered;
} Goal;

typedef enum { UNKNOWN, PENDING, NO, YES } Answer;

struct FshCoverage {
    FshArena *scratch;
    FshArena *arena;
    const FshValGraph *exact;
    Cover *covers; /* by group */
    int births;
    bool has_cycle; /* a set grew after a token had taken it as parent */
    FshMarks held;
    FshMarks visited;
    FshIntList stack;
    GHashTable *answers;
    FSH_LIST(Goal) goals;
};

static Cover *cover_of(const FshCoverage *coverage, const FshAxis *axis)
{
    return &coverage->covers[fsh_group_of(coverage->exact, axis)];
}

/* Whether `input`, or a parent of its tokens at any depth, is `output` or shares a token with it.
 * It leaves the tokens of `output` marked as held. */
static bool depends_on(FshCoverage *coverage, FshGroup input, FshGroup output)
{
    int oldest = G_MAXINT;
    fsh_marks_clear(&coverage->held);
    FSH_EACH (token, coverage->covers[output].tokens) {
        fsh_mark(&coverage->held, fsh_group_of(coverage->exact, token));
        oldest = MIN(oldest, cover_of(coverage, token)->birth);
    }
    /* Without a cycle, a token's parents hold only older tokens. */
    if (coverage->has_cycle || coverage->covers[output].is_parent)
        oldest = -1;

    fsh_marks_clear(&coverage->visited);
    coverage->stack.count = 0;
    FSH_PUSH(coverage->scratch, coverage->stack, input);
    while (coverage->stack.count > 0) {
        FshGroup group = coverage->stack.items[--coverage->stack.count];
        if (group == output)
            return true;
        FSH_EACH (token, coverage->covers[group].tokens) {
            const Cover *own = cover_of(coverage, token);
            if (fsh_is_marked(&coverage->held, fsh_group_of(coverage->exact, token)))
                return true;
            if (own->parent != FSH_NONE && own->birth > oldest &&
                fsh_mark(&coverage->visited, own->parent))
                FSH_PUSH(coverage->scratch, coverage->stack, own->parent);
        }
    }
    return false;
}

static void add_own_token(FshCoverage *coverage, FshGroup group, FshGroup parent, int side)
{
    Cover *cover = &coverage->covers[group];
    cover->parent = parent;
    cover->side = side;
    cover->birth = ++coverage->births;
    FSH_PUSH(coverage->arena, cover->tokens, coverage->exact->axes[group].axis);
}

static void pass_on(FshCoverage *coverage, const FshTransform *transform, int from, int to)
{
    FshGroup input = fsh_group_of(coverage->exact, transform->inputs[from]);
    FshGroup output = fsh_group_of(coverage->exact, transform->outputs[to]);
    if (depends_on(coverage, input, output))
        return;
    Cover *cover = &coverage->covers[output];
    coverage->has_cycle |= cover->is_parent;
    if (transform->kind != FSH_SPLIT) {
        FSH_PUSH_ALL(coverage->arena, cover->tokens, coverage->covers[input].tokens);
    } else if (!cover->birth) {
        add_own_token(coverage, output, input, to);
        coverage->covers[input].is_parent = true;
    }
}

static bool holds_broadcast(const FshValGraph *graph, FshGroup group)
{
    FSH_EACH_MEMBER (id, graph->axis_sets, group)
        if (fsh_is_broadcast(graph->axes[id].axis))
            return true;
    return false;
}

FshCoverage *fsh_coverage_new(FshArena *scratch, const FshIdModel *model)
{
    int count = model->factory.axis_count;
    FshCoverage *coverage = FSH_NEW(scratch, FshCoverage);
    *coverage = (FshCoverage){
        .scratch = scratch,
        .arena = model->arena,
        .exact = model->kernel_graphs[FSH_MODE_EXACT],
        .covers = FSH_NEW_ARRAY(scratch, Cover, count),
        .held = fsh_marks_new(scratch, count),
        .visited = fsh_marks_new(scratch, count),
        .answers = fsh_arena_table(scratch, g_int64_hash, g_int64_equal),
    };
    FshIntList sources = fsh_source_groups(scratch, model);
    FSH_EACH (group, sources)
        if (!holds_broadcast(coverage->exact, group))
            add_own_token(coverage, group, FSH_NONE, 0);

    FshIntList order = fsh_graph_order(scratch, coverage->exact, sources);
    FSH_EACH (id, order) {
        const FshTransform *transform = coverage->exact->transforms[id].transform;
        for (int to = 0; to < transform->output_count; to++)
            for (int from = 0; from < transform->input_count; from++)
                pass_on(coverage, transform, from, to);
    }
    return coverage;
}

FshAxisList fsh_covered_by(const FshCoverage *coverage, const FshAxis *axis)
{
    return cover_of(coverage, axis)->tokens;
}

static gint64 goal_key(const FshCoverage *coverage, Goal goal)
{
    return (gint64)goal.covering * coverage->exact->axis_capacity + goal.covered;
}

static void set_answer(FshCoverage *coverage, Goal goal, Answer answer)
{
    gint64 key = goal_key(coverage, goal);
    g_hash_table_insert(coverage->answers, fsh_arena_copy(coverage->scratch, &key, sizeof key),
                        GINT_TO_POINTER(answer));
}

/* Whether one token covers another. If that is still to be worked out, it becomes the next goal. */
static Answer ask(FshCoverage *coverage, const FshAxis *covering, const FshAxis *covered)
{
    Goal goal = {fsh_group_of(coverage->exact, covering), fsh_group_of(coverage->exact, covered)};
    if (goal.covering == goal.covered)
        return YES;
    if (coverage->covers[goal.covered].parent == FSH_NONE)
        return NO;
    gint64 key = goal_key(coverage, goal);
    Answer answer = GPOINTER_TO_INT(g_hash_table_lookup(coverage->answers, &key));
    if (answer == UNKNOWN) {
        set_answer(coverage, goal, PENDING);
        FSH_PUSH(coverage->scratch, coverage->goals, goal);
    }
    return answer == PENDING ? NO : answer;
}

static Answer ask_sets(FshCoverage *coverage, FshAxisList tokens, FshAxisList needed)
{
    FSH_EACH (wanted, needed) {
        Answer answer = fsh_axis_position(tokens, wanted) >= 0 ? YES : NO;
        for (int i = 0; answer == NO && i < tokens.count; i++)
            answer = ask(coverage, tokens.items[i], wanted);
        if (answer != YES)
            return answer;
    }
    return YES;
}

static Answer work_on(FshCoverage *coverage, Goal goal)
{
    const Cover *covering = &coverage->covers[goal.covering];
    const Cover *covered = &coverage->covers[goal.covered];
    FshAxisList whole = coverage->covers[covered->parent].tokens;

    Answer answer = NO;
    if (covering->parent != FSH_NONE && covering->side == covered->side)
        answer = ask_sets(coverage, coverage->covers[covering->parent].tokens, whole);
    if (answer != NO)
        return answer;
    FshAxis *token = coverage->exact->axes[goal.covering].axis;
    return ask_sets(coverage, (FshAxisList){&token, 1, 0}, whole);
}

/* Splits can nest as deep as the fusion is long, so the goals are a stack. */
static void settle_goals(FshCoverage *coverage)
{
    while (coverage->goals.count > 0) {
        Goal goal = FSH_LAST(coverage->goals);
        Answer answer = work_on(coverage, goal);
        if (answer != UNKNOWN) {
            set_answer(coverage, goal, answer);
            coverage->goals.count--;
        }
    }
}

FshAxis *fsh_first_uncovered(FshCoverage *coverage, FshAxisList tokens, FshAxisList needed)
{
    FSH_EACH (wanted, needed) {
        Answer answer;
        while ((answer = ask_sets(coverage, tokens, (FshAxisList){&wanted, 1, 0})) == UNKNOWN)
            settle_goals(coverage);
        if (answer == NO)
            return wanted;
    }
    return NULL;
}
