/* Walks a target's transforms beside a subject's, and compares loop domains by the result. */
#include "schedule/match.h"

typedef struct {
    FshArena *arena;
    FshMatch *match;
    FshAxisMap target_uses;
    FshAxisMap subject_uses;
    FshAxisMap target_forwards; /* to the FshForward of each forwarded axis */
    FshAxisMap subject_forwards;
    FshAxisList complements; /* of the subject's forwards that a shared transform relies on */
    bool saw_broadcast;
} Matcher;

static FshAxisMap index_uses(FshArena *arena, FshTransformList history)
{
    FshAxisMap uses = {.arena = arena};
    FSH_EACH (transform, history)
        for (int i = 0; i < transform->input_count; i++)
            fsh_axis_map_put(&uses, transform->inputs[i], transform);
    return uses;
}

static FshAxisMap index_forwards(FshArena *arena, FshForwardList forwards)
{
    FshAxisMap map = {.arena = arena};
    for (int i = 0; i < forwards.count; i++)
        fsh_axis_map_put(&map, forwards.items[i].axis, &forwards.items[i]);
    return map;
}

static FshAxis *past_resize(Matcher *matcher, const FshAxisMap *uses, FshAxis *axis)
{
    const FshTransform *use = fsh_axis_map_get(uses, axis);
    if (!use || use->kind != FSH_RESIZE)
        return axis;
    FSH_PUSH(matcher->arena, matcher->match->skipped_resizes, (FshAxisPair){axis, use->outputs[0]});
    return use->outputs[0];
}

/* Only a resize of a seed is skipped. A later one is matched like any other transform. */
static void skip_resizes(Matcher *matcher)
{
    FshAxisMap *table = &matcher->match->table;
    for (int i = 0, count = table->entries.count; i < count; i++) {
        FshAxisEntry entry = table->entries.items[i];
        FshAxis *subject = past_resize(matcher, &matcher->subject_uses, entry.value);
        fsh_axis_map_put(table, entry.key, NULL);
        fsh_axis_map_put(table, past_resize(matcher, &matcher->target_uses, entry.key), subject);
    }
}

static bool forward_target(Matcher *matcher, const FshTransform *transform)
{
    FshAxisMap *table = &matcher->match->table;
    for (int i = 0; i < transform->input_count; i++) {
        FshAxis *input = transform->inputs[i];
        if (fsh_axis_map_get(&matcher->target_forwards, input)) {
            fsh_axis_map_put(table, transform->outputs[0], fsh_axis_map_get(table, input));
            fsh_axis_map_put(table, input, NULL);
            return true;
        }
    }
    return false;
}

/* Follows the subject's forwards to their end. `complements` may be NULL. */
static FshAxis *forward_subject(Matcher *matcher, FshAxis *axis, FshAxisList *complements)
{
    const FshForward *forward;
    while ((forward = fsh_axis_map_get(&matcher->subject_forwards, axis))) {
        if (complements)
            FSH_PUSH(matcher->arena, *complements, forward->complement);
        axis = forward->merge->outputs[0];
    }
    return axis;
}

static void pair_outputs(Matcher *matcher, const FshTransform *target, const FshTransform *subject)
{
    FshMatch *match = matcher->match;
    for (int i = 0; i < target->input_count; i++) {
        FshAxis *input = fsh_axis_map_get(&match->table, target->inputs[i]);
        fsh_axis_map_put(&match->frontier, input, NULL);
        forward_subject(matcher, input, &matcher->complements);
    }
    for (int i = 0; i < target->output_count; i++) {
        fsh_axis_map_put(&match->table, target->outputs[i], subject->outputs[i]);
        fsh_axis_map_add(&match->frontier, subject->outputs[i]);
    }
}

static void match_transform(Matcher *matcher, const FshTransform *target)
{
    const FshTransform *subject = NULL;
    const FshTransform *fixed = NULL;
    bool is_missing = false;
    bool agrees = true;
    for (int i = 0; i < target->input_count; i++) {
        matcher->saw_broadcast |= target->inputs[i]->kind == FSH_AXIS_BROADCAST;
        FshAxis *input = fsh_axis_map_get(&matcher->match->table, target->inputs[i]);
        if (!input) {
            is_missing = true;
            continue;
        }
        input = forward_subject(matcher, input, NULL);
        const FshTransform *use = fsh_axis_map_get(&matcher->subject_uses, input);
        if (use && input->is_rfactor && use->outputs[0]->is_rfactor)
            fixed = use;
        subject = i == 0 ? use : subject;
        agrees &= use && use == subject && use->inputs[i] == input;
    }
    if (!is_missing && agrees && subject && fsh_transforms_alike(target, subject))
        pair_outputs(matcher, target, subject);
    else if (fixed && !(is_missing && matcher->saw_broadcast))
        matcher->match->conflict = fixed;
}

/* What was split off a complement on its way to the merge is still a loop of the subject. */
static void keep_complement_remainders(Matcher *matcher)
{
    FshAxisMap spent = fsh_axis_ancestors(matcher->arena, matcher->complements);
    FSH_EACH (entry, spent.entries) {
        const FshTransform *definition = entry.key->definition;
        for (int i = 0; definition && i < definition->output_count; i++)
            if (!fsh_axis_map_get(&spent, definition->outputs[i]))
                fsh_axis_map_add(&matcher->match->frontier, definition->outputs[i]);
    }
}

void fsh_match(FshArena *arena, FshMatch *match)
{
    FshTransformList history = fsh_axis_history(arena, match->targets);
    Matcher matcher = {
        .arena = arena,
        .match = match,
        .subject_uses = index_uses(arena, fsh_axis_history(arena, match->subject_loop)),
        .target_forwards = index_forwards(arena, match->target_forwards),
        .subject_forwards = index_forwards(arena, match->subject_forwards),
    };
    if (match->skips_resizes) {
        matcher.target_uses = index_uses(arena, history);
        skip_resizes(&matcher);
    }
    match->frontier = (FshAxisMap){.arena = arena};
    FSH_EACH (entry, match->table.entries)
        if (entry.value)
            fsh_axis_map_add(&match->frontier, entry.value);

    FSH_EACH (transform, history)
        if (!forward_target(&matcher, transform))
            match_transform(&matcher, transform);
    keep_complement_remainders(&matcher);
}

static void set_forwards(FshArena *arena, FshMatch *match, const FshOp *op, FshDirection direction)
{
    bool lie_in_target = (op->kind == FSH_BROADCAST) == (direction == FSH_TO_PRODUCER);
    *(lie_in_target ? &match->target_forwards : &match->subject_forwards) = fsh_forwards(arena, op);
}

static FshAxisPairList pair_all_axes(FshArena *arena, const FshTensor *producer,
                                     const FshTensor *consumer)
{
    return fsh_pair_axes(arena, producer, consumer, FSH_PAIR_BROADCASTS | FSH_PAIR_INDEXED);
}

FshMatch fsh_match_pair(FshArena *arena, const FshTensor *producer, const FshTensor *consumer,
                        FshDirection direction, FshAxisList targets)
{
    bool to_producer = direction == FSH_TO_PRODUCER;
    FshMatch match = {.targets = targets,
                      .subject_loop = to_producer ? producer->loop : consumer->loop,
                      .skips_resizes = true,
                      .table = {.arena = arena}};
    FshAxisMap needed = fsh_axis_ancestors(arena, targets);
    FshAxisPairList pairs = pair_all_axes(arena, producer, consumer);
    FSH_EACH (pair, pairs) {
        FshAxis *target = to_producer ? pair.consumer : pair.producer;
        if (fsh_axis_map_get(&needed, target))
            fsh_axis_map_put(&match.table, target, to_producer ? pair.producer : pair.consumer);
    }
    set_forwards(arena, &match, consumer->definition, direction);
    fsh_match(arena, &match);
    return match;
}

FshMatch fsh_match_roots(FshArena *arena, FshAxisList target_root, FshAxisList targets,
                         FshAxisList subject_root, FshAxisList subject_loop)
{
    FshMatch match = {.targets = targets, .subject_loop = subject_loop, .table = {.arena = arena}};
    for (int i = 0; i < target_root.count; i++)
        fsh_axis_map_put(&match.table, target_root.items[i], subject_root.items[i]);
    fsh_match(arena, &match);
    return match;
}

int fsh_common_loops(FshAxisList root_a, FshAxisList loop_a, FshAxisList root_b, FshAxisList loop_b)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshMatch match = fsh_match_roots(arena, root_a, loop_a, root_b, loop_b);
    int count = 0;
    while (count < MIN(loop_a.count, loop_b.count) &&
           fsh_axis_map_get(&match.table, loop_a.items[count]) == loop_b.items[count])
        count++;
    return count;
}

static FshAxis *class_of(const FshAxisMap *parents, FshAxis *axis)
{
    for (FshAxis *parent; (parent = fsh_axis_map_get(parents, axis));)
        axis = parent;
    return axis;
}

static void unite(FshAxisMap *parents, FshAxis *a, FshAxis *b)
{
    a = class_of(parents, a);
    b = class_of(parents, b);
    if (a != b)
        fsh_axis_map_put(parents, a, b);
}

FshEquivalence fsh_equivalence(FshArena *arena, const FshTensor *producer,
                               const FshTensor *consumer, FshLeniency leniency)
{
    FshMatch match = {.targets = consumer->loop,
                      .subject_loop = producer->loop,
                      .skips_resizes = leniency == FSH_SKIP_RESIZES,
                      .table = {.arena = arena}};
    FshAxisPairList pairs = pair_all_axes(arena, producer, consumer);
    FshAxisList paired = {0};
    FSH_EACH (pair, pairs) {
        fsh_axis_map_put(&match.table, pair.consumer, pair.producer);
        FSH_PUSH(arena, paired, pair.consumer);
    }
    if (leniency != FSH_KEEP_ALL)
        set_forwards(arena, &match, consumer->definition, FSH_TO_PRODUCER);
    fsh_match(arena, &match);

    FshEquivalence result = {producer, consumer, {.arena = arena}, .shared = UINT64_MAX};
    FSH_EACH (entry, match.table.entries)
        if (entry.value)
            unite(&result.parents, entry.key, entry.value);
    FSH_EACH (forward, match.target_forwards)
        unite(&result.parents, forward.axis, forward.merge->outputs[0]);
    FSH_EACH (forward, match.subject_forwards)
        unite(&result.parents, forward.axis, forward.merge->outputs[0]);
    FSH_EACH (resize, match.skipped_resizes)
        unite(&result.parents, resize.producer, resize.consumer);

    if (leniency != FSH_KEEP_ALL && paired.count < consumer->root.count) {
        const uint64_t *ancestry = fsh_axis_ancestry(arena, paired, consumer->loop, true);
        for (int i = 0; i < consumer->loop.count; i++)
            result.shared &= ancestry[i] ? UINT64_MAX : ~fsh_bit(i);
    }
    return result;
}

bool fsh_equivalent(const FshEquivalence *equivalence, FshAxis *a, FshAxis *b)
{
    if (equivalence->graph)
        return fsh_mapped(equivalence->graph, a, b);
    return class_of(&equivalence->parents, a) == class_of(&equivalence->parents, b);
}

static bool is_new_broadcast(const FshEquivalence *equivalence, int position)
{
    return !(equivalence->shared & fsh_bit(position));
}

FshAgreement fsh_agreement(const FshEquivalence *equivalence, FshDirection direction, int position)
{
    bool to_producer = direction == FSH_TO_PRODUCER;
    FshAxisList source = (to_producer ? equivalence->consumer : equivalence->producer)->loop;
    FshAxisList other = (to_producer ? equivalence->producer : equivalence->consumer)->loop;
    FshAgreement agreement = {0};
    for (; agreement.source < position; agreement.source++) {
        FshAxis *axis = source.items[agreement.source];
        if (to_producer ? is_new_broadcast(equivalence, agreement.source)
                        : axis->kind == FSH_AXIS_REDUCTION)
            continue;
        int at = agreement.destination;
        while (!to_producer && at < other.count && is_new_broadcast(equivalence, at))
            at++;
        if (at == other.count || !fsh_equivalent(equivalence, axis, other.items[at])) {
            agreement.counterpart = at < other.count ? other.items[at] : NULL;
            break;
        }
        agreement.destination = at + 1;
    }
    return agreement;
}
