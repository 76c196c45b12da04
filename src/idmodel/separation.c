/* Finds where two unmapped axes part.
 *
 * The two are followed back together, through transforms of one kind, to the first pair that
 * differs for a reason of its own. Each step keeps to an axis's lineage, never to its group's: in
 *
 *   Lo = slice(Q, [0], [64])    Hi = slice(Q, [64], [128])    Y = cat([Hi, Lo], 0) + Q
 *
 * Q[0] is in the group of the cat's result, so by groups Lo[0] is made from Hi[0]. By lineage they
 * are two resizes of Q[0]. Where a fact holds only of another member of an axis's group, that
 * member is recorded as its partner, and the sentence names both. */
#include "idmodel/separation.h"

#include "idmodel/lineage.h"
#include "idmodel/loop_separation.h"
#include "idmodel/model.h"
#include "idmodel/nearness.h"
#include "idmodel/traversal.h"

/* A sum of many reshaped tensors has as many makers. The nearest few say enough. */
enum { MOST_MAKERS = 8 };

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    const FshValGraph *graph;
    FshMarks marks;
    FshAxisList makers[2]; /* of each side: mapped to it, and made by a transform */
    FshSeparation result;
} Search;

static bool are_mapped(const Search *search, const FshAxis *a, const FshAxis *b)
{
    return fsh_mapped(search->graph, a, b);
}

/* The axis itself, or the nearest ones that it reads, that a transform makes. */
static FshAxisList makers_of(Search *search, FshAxis *axis)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshAxisList makers = {0};
    FshAxisList queue = {0};
    fsh_marks_clear(&search->marks);
    FSH_PUSH(scratch, queue, axis);
    for (int next = 0; next < queue.count && makers.count < MOST_MAKERS; next++) {
        if (fsh_own_definition(queue.items[next]))
            FSH_PUSH(search->arena, makers, queue.items[next]);
        FshAxisList read = fsh_axes_read_by(scratch, search->graph, queue.items[next]);
        FSH_EACH (producer, read)
            if (fsh_mark(&search->marks, producer->id))
                FSH_PUSH(scratch, queue, producer);
    }
    return makers;
}

static void move_to(Search *search, FshAxis *a, FshAxis *b)
{
    FshAxis *axes[2] = {a, b};
    for (int side = 0; side < 2; side++) {
        search->result.axes[side] = search->result.partners[side] = axes[side];
        search->makers[side] = makers_of(search, axes[side]);
    }
}

/* A refusal is recorded for the first merge of each group, which may be anyone's. */
static void use_nearest_merge(Search *search, int side)
{
    FshSeparation *result = &search->result;
    const FshTransform *first = result->transforms[side];
    int position = first->inputs[0] != result->partners[side];
    FshNearness nearness = fsh_nearness(search->arena, search->model, result->axes[side]);
    FshTransformList merges = fsh_transform_group_members(
        search->arena, search->graph, fsh_transform_group_of(search->graph, first));
    FSH_EACH (merge, merges) {
        if (fsh_is_nearer(&nearness, merge->inputs[position], result->partners[side]) &&
            are_mapped(search, merge->inputs[position], result->axes[side]) &&
            are_mapped(search, merge->outputs[0], first->outputs[0])) {
            result->partners[side] = merge->inputs[position];
            result->transforms[side] = merge;
        }
    }
}

static bool find_refusal(Search *search)
{
    FshSeparation *result = &search->result;
    const GArray *refusals = search->graph->refusals;
    for (guint i = 0; i < 2 * refusals->len; i++) {
        FshRefusal refusal = g_array_index(refusals, FshRefusal, i / 2);
        int from = (int)(i % 2);
        if (!are_mapped(search, refusal.link.from, result->axes[from]) ||
            !are_mapped(search, refusal.link.to, result->axes[!from]))
            continue;
        result->partners[from] = refusal.link.from;
        result->partners[!from] = refusal.link.to;
        if (refusal.kept_apart[0]) {
            result->kind = FSH_APART_VETO;
            result->refusal = refusal;
            return true;
        }
        result->kind = FSH_APART_FACTORING;
        for (int side = 0; side < 2; side++) {
            result->transforms[side] = refusal.link.transforms[side != from];
            use_nearest_merge(search, side);
        }
        return true;
    }
    return false;
}

static FshAxisList history(Search *search, const FshValGraph *graph, FshAxis *axis)
{
    fsh_marks_clear(&search->marks);
    FshAxisList all =
        fsh_close_backward(search->arena, graph, (FshAxisList){&axis, 1, 0}, &search->marks);
    /* The graph has an undone transform the other way round. */
    for (int next = 0; next < all.count; next++) {
        FSH_EACH_MEMBER (id, graph->axis_sets, fsh_group_of(graph, all.items[next])) {
            const FshTransform *step = graph->axes[id].axis->definition;
            if (!step || !step->undone)
                continue;
            FshAxisList more = fsh_close_backward(
                search->arena, graph, fsh_transform_end(step, FSH_USES), &search->marks);
            FSH_PUSH_ALL(search->arena, all, more);
        }
    }
    return all;
}

/* Groups are right here: their history holds every lineage, and more. */
static bool are_unrelated(Search *search)
{
    const FshValGraph *graph = search->model->graphs[FSH_MODE_BROADCAST];
    FshAxisList first = history(search, graph, search->result.axes[0]);
    int count = first.count + history(search, graph, search->result.axes[1]).count;
    search->result.history = MAX(search->result.history, count);
    if (FSH_ANY(axis, first, fsh_is_marked(&search->marks, fsh_group_of(graph, axis))))
        return false;
    search->result.kind = FSH_APART_UNRELATED;
    return true;
}

/* The first position at which the inputs of two transforms of one kind are not mapped, or -1. */
static int unmapped_input(const Search *search, const FshTransform *a, const FshTransform *b)
{
    for (int i = 0; i < a->input_count; i++)
        if (!are_mapped(search, a->inputs[i], b->inputs[i]))
            return i;
    return -1;
}

/* FSH_APART_DIFFERENT unless their transforms take the same axes. */
static FshSeparationKind compare(const Search *search, const FshAxis *ours, const FshAxis *theirs)
{
    const FshTransform *a = ours->definition;
    const FshTransform *b = theirs->definition;
    if (a->kind != b->kind)
        return FSH_APART_DIFFERENT;
    if (unmapped_input(search, a, b) >= 0) {
        bool are_swapped = a->kind == FSH_MERGE && are_mapped(search, a->inputs[0], b->inputs[1]) &&
                           are_mapped(search, a->inputs[1], b->inputs[0]);
        return are_swapped ? FSH_APART_ORDER : FSH_APART_DIFFERENT;
    }
    if (!fsh_transforms_alike(a, b))
        return FSH_APART_PARAMETERS;
    return (ours == a->outputs[0]) != (theirs == b->outputs[0]) ? FSH_APART_HALVES
                                                                : FSH_APART_TWINS;
}

static void blame_makers(Search *search, FshAxis *a, FshAxis *b)
{
    FshSeparation *result = &search->result;
    result->kind = compare(search, a, b);
    result->partners[0] = a;
    result->partners[1] = b;
    result->transforms[0] = a->definition;
    result->transforms[1] = b->definition;
}

/* The nearest axis that both are or read, or NULL. */
static const FshAxis *common_source(Search *search, const FshAxis *a, const FshAxis *b)
{
    FshAxisList ours = fsh_lineage(search->arena, search->graph, a);
    FshAxisList theirs = fsh_lineage(search->arena, search->graph, b);
    fsh_marks_clear(&search->marks);
    FSH_EACH (axis, theirs)
        fsh_mark(&search->marks, axis->id);
    return FSH_FIND(axis, ours,
                    fsh_is_marked(&search->marks, axis->id) && are_mapped(search, axis, a));
}

/* Whether two transforms take the same axes, and make these two of them. */
static bool find_fork(Search *search)
{
    FSH_EACH (a, search->makers[0]) {
        FSH_EACH (b, search->makers[1]) {
            if (compare(search, a, b) == FSH_APART_DIFFERENT)
                continue;
            blame_makers(search, a, b);
            if (search->result.kind == FSH_APART_PARAMETERS)
                search->result.source =
                    common_source(search, a->definition->inputs[0], b->definition->inputs[0]);
            return true;
        }
    }
    return false;
}

/* The side that has been through `transform` becomes the second. */
static void blame_side(Search *search, int side, FshAxis *partner, const FshTransform *transform)
{
    FshSeparation *result = &search->result;
    FshAxis *other = result->axes[!side];
    result->kind = FSH_APART_ONE_SIDED;
    result->axes[1] = result->axes[side];
    result->partners[1] = partner;
    result->axes[0] = result->partners[0] = other;
    result->transforms[1] = transform;
}

typedef struct {
    const FshTransform *transform; /* or NULL */
    const FshAxis *ancestor;
} Descent;

/* The last transform by which `axis` is made from `other`, or from an axis mapped to that. */
static Descent descent_of(Search *search, const FshAxis *axis, const FshAxis *other)
{
    FshAxisList lineage = fsh_lineage(search->arena, search->graph, axis);
    FSH_EACH (made, lineage) {
        const FshTransform *step = fsh_own_definition(made);
        for (int i = 0; step && i < step->input_count; i++) {
            const FshAxis *input = step->inputs[i];
            if (!are_mapped(search, input, other) || are_mapped(search, made, other))
                continue;
            FshAxisList earlier = fsh_lineage(search->arena, search->graph, input);
            return (Descent){step, fsh_axis_position(earlier, other) >= 0 ? other : input};
        }
    }
    return (Descent){0};
}

/* On a cycle each is made from the other's group, but at most one from the other itself. */
static bool find_descent(Search *search, FshAxis *const *starts)
{
    FshAxis *const *axes = search->result.axes;
    Descent descents[2] = {descent_of(search, starts[0], axes[1]),
                           descent_of(search, starts[1], axes[0])};
    int side = !descents[0].transform || descents[1].ancestor == axes[0];
    if (!descents[side].transform)
        return false;
    blame_side(search, side, starts[side], descents[side].transform);
    search->result.source = descents[side].ancestor;
    return true;
}

static bool blame_resolution(Search *search, FshChain chain)
{
    FshSeparation *result = &search->result;
    FSH_EACH (link, chain) {
        if (link.kind != FSH_LINK_RESOLUTION)
            continue;
        result->kind = FSH_APART_BROADCAST;
        result->link = link;
        if (are_mapped(search, link.from, result->axes[0]) &&
            are_mapped(search, link.to, result->axes[1])) {
            result->partners[0] = link.from;
            result->partners[1] = link.to;
        }
        return true;
    }
    return false;
}

/* In the chain that maps the two in the broadcast graph or, `in_full`, in what that rests on. */
static bool find_resolution(Search *search, bool in_full)
{
    const FshValGraph *graph = search->model->graphs[FSH_MODE_BROADCAST];
    FshAxis *const *axes = search->result.axes;
    if (!fsh_mapped(graph, axes[0], axes[1]))
        return false;
    FshProver *prover = fsh_prover_new(search->arena, graph);
    if (!in_full)
        return blame_resolution(search, fsh_prove(prover, axes[0], axes[1]));
    FshProof proof = fsh_prove_in_full(prover, axes[0], axes[1]);
    return FSH_ANY(lemma, proof, blame_resolution(search, lemma.chain));
}

static bool find_own_reason(Search *search)
{
    FshAxis *starts[2] = {search->result.axes[0], search->result.axes[1]};
    return find_refusal(search) || are_unrelated(search) || find_fork(search) ||
           find_descent(search, starts) || find_resolution(search, false);
}

/* Moves to a pair of inputs that is not mapped either, if two makers are of one kind. */
static bool step_back(Search *search)
{
    const FshTransform *ours = NULL;
    const FshTransform *theirs = NULL;
    FSH_EACH (a, search->makers[0]) {
        FSH_EACH (b, search->makers[1]) {
            if (compare(search, a, b) != FSH_APART_DIFFERENT)
                return false;
            if (!ours && a->definition->kind == b->definition->kind) {
                ours = a->definition;
                theirs = b->definition;
            }
        }
    }
    if (!ours)
        return false;
    int position = unmapped_input(search, ours, theirs);
    move_to(search, ours->inputs[position], theirs->inputs[position]);
    search->result.is_upstream = true;
    return true;
}

/* No transform makes an input's axis, but one may make an axis that it is added to. */
static FshAxis *nearest_made_member(const Search *search, const FshAxis *axis)
{
    FshNearness nearness = fsh_nearness(search->arena, search->model, axis);
    FshAxisList members =
        fsh_group_members(search->arena, search->graph, fsh_group_of(search->graph, axis));
    FshAxis *best = NULL;
    FSH_EACH (member, members)
        if (fsh_own_definition(member) && (!best || fsh_is_nearer(&nearness, member, best)))
            best = member;
    return best;
}

static void blame_what_is_left(Search *search)
{
    FshAxisList *makers = search->makers;
    FshAxis *starts[2] = {search->result.axes[0], search->result.axes[1]};
    for (int side = 0; side < 2; side++) {
        FshAxis *member = makers[side].count ? NULL : nearest_made_member(search, starts[side]);
        if (member) {
            starts[side] = member;
            FSH_PUSH(search->arena, makers[side], member);
        }
    }
    if (find_fork(search) || find_descent(search, starts))
        return;
    int side = makers[1].count > 0;
    if (makers[0].count > 0 && makers[1].count > 0)
        blame_makers(search, makers[0].items[0], makers[1].items[0]);
    else if (makers[side].count > 0)
        blame_side(search, side, makers[side].items[0], makers[side].items[0]->definition);
    else
        search->result.kind = FSH_APART_DIFFERENT;
}

static FshSeparation separate(FshArena *arena, const FshIdModel *model, const FshValGraph *graph,
                              FshAxis *a, FshAxis *b)
{
    Search search = {arena, model, graph, .marks = fsh_marks_new(arena, model->factory.axis_count)};
    move_to(&search, a, b);
    if (!fsh_graph_has(graph, a) || !fsh_graph_has(graph, b)) {
        search.result.kind = FSH_APART_UNUSED;
        search.result.source = fsh_graph_has(graph, a) ? b : a;
        return search.result;
    }
    if (find_own_reason(&search))
        return search.result;
    while (step_back(&search))
        continue;
    if (!(search.result.is_upstream && find_own_reason(&search)) && !find_resolution(&search, true))
        blame_what_is_left(&search);
    return search.result;
}

/* An axis that promotion made is in its loop group for the sake of a tensor's axis. */
static FshAxis *tensor_member(FshArena *arena, const FshValGraph *loop, FshAxis *axis)
{
    if (axis->tensor)
        return axis;
    FshAxis *first = fsh_group_first(loop, fsh_group_of(loop, axis));
    FshChain chain = fsh_prove(fsh_prover_new(arena, loop), axis, first);
    FSH_EACH (link, chain)
        if (link.to->tensor)
            return link.to;
    return axis;
}

static FshSeparation separate_loops(FshArena *arena, const FshIdModel *model, FshAxis *a,
                                    FshAxis *b)
{
    const FshValGraph *permissive = model->graphs[FSH_MODE_PERMISSIVE];
    if (!a->tensor || !b->tensor)
        return (FshSeparation){FSH_APART_UNUSED, .axes = {a, b}, .partners = {a, b},
                               .source = a->tensor ? b : a};
    return fsh_mapped(permissive, a, b) ? fsh_loop_separation(arena, model, a, b)
                                        : separate(arena, model, permissive, a, b);
}

FshSeparation fsh_separation(FshArena *arena, const FshIdModel *model, FshMode mode, FshAxis *a,
                             FshAxis *b)
{
    const FshValGraph *graph = model->graphs[mode];
    FshAxis *asked[2] = {a, b};
    if (mode == FSH_MODE_LOOP) {
        a = tensor_member(arena, graph, a);
        b = tensor_member(arena, graph, b);
    }
    FshSeparation result = mode == FSH_MODE_LOOP ? separate_loops(arena, model, a, b)
                                                 : separate(arena, model, graph, a, b);
    for (int side = 0; side < 2; side++) {
        result.asked[side] = asked[side];
        result.subjects[side] = side ? b : a;
    }
    return result;
}
