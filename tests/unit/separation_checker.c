#include "separation_checker.h"

#include "closure_checker.h"
#include "model_samples.h"
#include "proof_checker.h"

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    FshMode mode; /* in which the claims are made: permissive, for a question about loops */
    const FshSeparation *claim;
    FshAxis *a; /* its partners */
    FshAxis *b;
    const FshTransform *s; /* and transforms */
    const FshTransform *t;
} Case;

static const FshValGraph *graph_of(const Case *c, FshMode mode)
{
    return fsh_id_model_graph(c->model, mode);
}

static FshProof proof_of(const Case *c, FshMode mode, const FshAxis *a, const FshAxis *b)
{
    return fsh_prove_in_full(fsh_prover_new(c->arena, graph_of(c, mode)), (FshAxis *)a,
                             (FshAxis *)b);
}

static bool is_proven(const Case *c, FshMode mode, const FshAxis *a, const FshAxis *b)
{
    return a == b ||
           !fsh_check_proof(proof_of(c, mode, a, b), mode, graph_of(c, FSH_MODE_PERMISSIVE));
}

static bool is_mapped(const Case *c, const FshAxis *a, const FshAxis *b)
{
    return is_proven(c, c->mode, a, b);
}

static bool reads(const Case *c, FshMode mode, const FshAxis *consumer, const FshAxis *producer)
{
    FshLink link = {(FshAxis *)producer, (FshAxis *)consumer, FSH_LINK_PAIRWISE,
                    .op = consumer->tensor->definition};
    if (fsh_link_is_allowed(&link, mode, NULL))
        return true;
    link.kind = FSH_LINK_RESOLUTION;
    return fsh_link_is_allowed(&link, mode, NULL) ||
           (fsh_link_is_allowed(&link, FSH_MODE_BROADCAST, NULL) &&
            is_mapped(c, consumer, producer));
}

static bool is_made(const FshAxis *axis)
{
    return axis->definition && (!axis->tensor || fsh_axis_position(axis->tensor->root, axis) < 0);
}

static void gather_ancestors(const Case *c, FshMode mode, const FshAxis *axis, FshAxisList *found)
{
    if (fsh_axis_position(*found, axis) >= 0)
        return;
    FSH_PUSH(c->arena, *found, (FshAxis *)axis);
    for (int i = 0; is_made(axis) && i < axis->definition->input_count; i++)
        gather_ancestors(c, mode, axis->definition->inputs[i], found);
    if (is_made(axis) || !axis->tensor || !axis->tensor->definition)
        return;
    FSH_EACH (operand, axis->tensor->definition->operands)
        if (operand.tensor)
            FSH_EACH (producer, operand.tensor->logical)
                if (reads(c, mode, axis, producer))
                    gather_ancestors(c, mode, producer, found);
}

static FshAxisList ancestors(const Case *c, FshMode mode, const FshAxis *axis)
{
    FshAxisList found = {0};
    gather_ancestors(c, mode, axis, &found);
    return found;
}

static bool descends(const Case *c, const FshAxis *axis, const FshAxis *ancestor)
{
    return fsh_axis_position(ancestors(c, c->mode, axis), ancestor) >= 0;
}

static bool is_untransformed(const Case *c, const FshAxis *axis)
{
    FshAxisList all = ancestors(c, c->mode, axis);
    FSH_EACH (ancestor, all)
        if (is_made(ancestor))
            return false;
    return true;
}

static bool are_unrelated(const Case *c)
{
    FshAxisList ours = ancestors(c, FSH_MODE_BROADCAST, c->a);
    FshAxisList theirs = ancestors(c, FSH_MODE_BROADCAST, c->b);
    FSH_EACH (a, ours)
        FSH_EACH (b, theirs)
            if (fsh_mapped(graph_of(c, FSH_MODE_BROADCAST), a, b))
                return false;
    return true;
}

static bool meet_in_broadcast(const Case *c)
{
    const FshLink *claimed = &c->claim->link;
    if (claimed->kind != FSH_LINK_RESOLUTION || !is_proven(c, FSH_MODE_BROADCAST, c->a, c->b) ||
        !fsh_link_is_allowed(claimed, FSH_MODE_BROADCAST, NULL))
        return false;
    bool is_used = claimed->from == c->a && claimed->to == c->b;
    FshProof proof = proof_of(c, FSH_MODE_BROADCAST, c->a, c->b);
    FSH_EACH (lemma, proof)
        FSH_EACH (link, lemma.chain)
            is_used |= link.from == claimed->from && link.to == claimed->to;
    return is_used;
}

static bool is_one_sided(const Case *c)
{
    const FshAxis *source = c->claim->source;
    if (!c->t || !(descends(c, c->b, c->t->outputs[0]) ||
                   descends(c, c->b, c->t->outputs[c->t->output_count - 1])))
        return false;
    if (!source)
        return is_untransformed(c, c->a);
    return is_mapped(c, c->a, source) && (descends(c, c->t->inputs[0], source) ||
                                          descends(c, c->t->inputs[c->t->input_count - 1], source));
}

static bool has_own_transforms(const Case *c)
{
    return is_made(c->a) && is_made(c->b) && c->a->definition == c->s && c->b->definition == c->t;
}

static bool forks(const Case *c)
{
    if (!has_own_transforms(c) || c->s->kind != c->t->kind)
        return false;
    int last = c->s->input_count - 1;
    return is_mapped(c, c->s->inputs[0], c->t->inputs[0]) &&
           is_mapped(c, c->s->inputs[last], c->t->inputs[last]);
}

static bool have_same_parameters(const Case *c)
{
    return c->s->factor == c->t->factor && c->s->factor_is_inner == c->t->factor_is_inner &&
           c->s->left == c->t->left && c->s->right == c->t->right;
}

static bool is_same_half(const Case *c)
{
    return (c->a == c->s->outputs[0]) == (c->b == c->t->outputs[0]);
}

static bool differ_in_parameters(const Case *c)
{
    const FshAxis *source = c->claim->source;
    return forks(c) && !have_same_parameters(c) &&
           (!source ||
            (is_mapped(c, c->s->inputs[0], source) && descends(c, c->s->inputs[0], source) &&
             descends(c, c->t->inputs[0], source)));
}

static bool are_halves(const Case *c)
{
    return forks(c) && have_same_parameters(c) && !is_same_half(c);
}

static bool are_twins(const Case *c)
{
    return forks(c) && have_same_parameters(c) && is_same_half(c) &&
           c->s->inputs[0] == c->t->inputs[0] && c->s->inputs[1] == c->t->inputs[1];
}

static bool merge_in_opposite_orders(const Case *c)
{
    return has_own_transforms(c) && c->s->kind == FSH_MERGE && c->t->kind == FSH_MERGE &&
           is_mapped(c, c->s->inputs[0], c->t->inputs[1]) &&
           is_mapped(c, c->s->inputs[1], c->t->inputs[0]) && !forks(c);
}

static bool touches_broadcast(const Case *c, const FshAxis *axis)
{
    const FshValGraph *graph = graph_of(c, FSH_MODE_BROADCAST);
    FshAxisList members = fsh_group_members(c->arena, graph, fsh_group_of(graph, axis));
    FSH_EACH (member, members)
        if (member->kind == FSH_AXIS_BROADCAST)
            return true;
    return false;
}

static bool are_different(const Case *c)
{
    if (c->s || c->t)
        return has_own_transforms(c) && !forks(c);
    return is_untransformed(c, c->a) && is_untransformed(c, c->b) &&
           (touches_broadcast(c, c->a) || touches_broadcast(c, c->b));
}

static bool is_vetoed(const Case *c)
{
    const FshRefusal *refusal = &c->claim->refusal;
    const FshLink *link = &refusal->link;
    FshAxis *const *pair = refusal->kept_apart;
    if (c->mode != FSH_MODE_ALMOST_EXACT || !pair[0] || pair[0]->tensor != pair[1]->tensor)
        return false;
    bool joins_them =
        (link->from == c->a && link->to == c->b) || (link->from == c->b && link->to == c->a);
    bool holds_the_pair = (is_mapped(c, c->a, pair[0]) && is_mapped(c, c->b, pair[1])) ||
                          (is_mapped(c, c->a, pair[1]) && is_mapped(c, c->b, pair[0]));
    /* Merges with an empty axis ask to map unequal extents, which only a proof must never do. */
    FshMode lenient = link->kind == FSH_LINK_BACKWARD ? FSH_MODE_BROADCAST : c->mode;
    return joins_them && holds_the_pair && fsh_link_is_allowed(link, lenient, NULL) &&
           fsh_share_a_domain(c->model, graph_of(c, c->mode), c->a, c->b);
}

static bool are_unknown_factors(const Case *c)
{
    if (!c->s || !c->t || c->s->kind != FSH_MERGE || c->t->kind != FSH_MERGE)
        return false;
    int position = c->s->inputs[0] != c->a;
    return c->s->inputs[position] == c->a && c->t->inputs[position] == c->b &&
           is_mapped(c, c->s->outputs[0], c->t->outputs[0]);
}

static bool is_unused(const Case *c)
{
    const FshAxis *axis = c->claim->source;
    if (axis != c->a && axis != c->b)
        return false;
    const FshValGraph *loop = graph_of(c, FSH_MODE_LOOP);
    FshAxisList members = fsh_group_members(c->arena, loop, fsh_group_of(loop, axis));
    FSH_EACH (member, members)
        if (member->tensor)
            return false;
    return true;
}

static bool are_own_loops(const Case *c)
{
    return c->a->tensor && fsh_axis_position(c->a->tensor->loop, c->a) >= 0 &&
           fsh_axis_position(c->a->tensor->loop, c->b) >= 0;
}

static bool is_consumer(const FshTensor *consumer, const FshTensor *producer)
{
    if (consumer && consumer->definition && producer)
        FSH_EACH (operand, consumer->definition->operands)
            if (operand.tensor == producer)
                return true;
    return false;
}

/* Whether a way may pass from the producer's axis to the consumer. */
typedef bool (*Bridge)(const Case *c, const FshAxis *axis, const FshTensor *consumer);

static bool is_any_step(const Case *c G_GNUC_UNUSED, const FshAxis *axis G_GNUC_UNUSED,
                        const FshTensor *consumer G_GNUC_UNUSED)
{
    return true;
}

static bool is_within_kernel(const Case *c G_GNUC_UNUSED, const FshAxis *axis,
                             const FshTensor *consumer)
{
    return !axis->tensor->is_input && axis->tensor->segment == consumer->segment;
}

static bool is_claimed_gap(const Case *c, const FshAxis *axis, const FshTensor *consumer)
{
    FSH_EACH (gap, c->claim->gaps)
        if (gap.axis == axis && gap.consumer == consumer)
            return true;
    return false;
}

static bool is_bridged(const Case *c, Bridge bridge, const FshAxis *from, const FshAxis *to)
{
    if (!is_consumer(to->tensor, from->tensor))
        return false;
    const FshValGraph *graph = is_within_kernel(c, from, to->tensor)
                                   ? fsh_kernel_graph(c->model, FSH_MODE_PERMISSIVE)
                                   : graph_of(c, FSH_MODE_PERMISSIVE);
    return fsh_mapped(graph, from, to) && bridge(c, from, to->tensor);
}

/* Within loop groups, and over what `bridge` allows. */
static bool has_way(const Case *c, Bridge bridge, FshAxis *from, const FshAxis *to)
{
    FshAxisList axes = fsh_model_axes(c->arena, c->model);
    FshAxisList reached = {0};
    FSH_PUSH(c->arena, reached, from);
    for (int next = 0; next < reached.count; next++) {
        const FshAxis *here = reached.items[next];
        FSH_EACH (axis, axes)
            if ((fsh_mapped(graph_of(c, FSH_MODE_LOOP), here, axis) ||
                 is_bridged(c, bridge, here, axis) || is_bridged(c, bridge, axis, here)) &&
                fsh_axis_position(reached, axis) < 0)
                FSH_PUSH(c->arena, reached, axis);
    }
    return fsh_axis_position(reached, to) >= 0;
}

static bool is_on_the_way(const Case *c, const FshGap *gap)
{
    return is_consumer(gap->consumer, gap->axis->tensor) &&
           has_way(c, is_any_step, c->a, gap->axis) && has_way(c, is_any_step, gap->axis, c->b);
}

static bool are_not_inlined(const Case *c)
{
    const FshGap *first = c->claim->gaps.count > 0 ? &c->claim->gaps.items[0] : NULL;
    if (!first || first->position == 0)
        return first && is_on_the_way(c, first) &&
               !fsh_is_surely_inlined(first->axis, first->axis->tensor->loop.count);
    FSH_EACH (gap, c->claim->gaps) {
        const FshTensor *producer = gap.axis->tensor;
        if (!is_within_kernel(c, gap.axis, gap.consumer) || producer->compute_at >= gap.position ||
            fsh_is_surely_inlined(gap.axis, gap.position - 1) ||
            !(!fsh_has_plain_loops(producer) || fsh_is_surely_inlined(gap.axis, gap.position)))
            return false;
    }
    return has_way(c, is_claimed_gap, c->a, c->b);
}

static bool meet_outside_kernel(const Case *c)
{
    const FshGap *gap = c->claim->gaps.count == 1 ? &c->claim->gaps.items[0] : NULL;
    return gap && is_on_the_way(c, gap) && !is_within_kernel(c, gap->axis, gap->consumer) &&
           gap->axis->tensor->is_input == (c->claim->kind == FSH_APART_INPUT) &&
           !has_way(c, is_within_kernel, c->a, c->b);
}

static bool have_no_way(const Case *c)
{
    return !has_way(c, is_any_step, c->a, c->b);
}

static bool are_mapped_outside(const Case *c)
{
    return is_mapped(c, c->a, c->b) && have_no_way(c) &&
           !fsh_mapped(fsh_kernel_graph(c->model, FSH_MODE_PERMISSIVE), c->a, c->b);
}

static bool (*const claims[])(const Case *c) = {
    [FSH_APART_UNRELATED] = are_unrelated,
    [FSH_APART_BROADCAST] = meet_in_broadcast,
    [FSH_APART_ONE_SIDED] = is_one_sided,
    [FSH_APART_PARAMETERS] = differ_in_parameters,
    [FSH_APART_HALVES] = are_halves,
    [FSH_APART_ORDER] = merge_in_opposite_orders,
    [FSH_APART_DIFFERENT] = are_different,
    [FSH_APART_TWINS] = are_twins,
    [FSH_APART_VETO] = is_vetoed,
    [FSH_APART_FACTORING] = are_unknown_factors,
    [FSH_APART_UNUSED] = is_unused,
    [FSH_APART_OWN_LOOPS] = are_own_loops,
    [FSH_APART_NOT_INLINED] = are_not_inlined,
    [FSH_APART_INPUT] = meet_outside_kernel,
    [FSH_APART_KERNELS] = meet_outside_kernel,
    [FSH_APART_OUTSIDE] = are_mapped_outside,
    [FSH_APART_NO_PATH] = have_no_way,
};

static bool leads_to(const Case *c, const FshAxis *subject, const FshAxis *axis)
{
    return c->claim->is_upstream ? subject != axis && descends(c, subject, axis) : subject == axis;
}

const char *fsh_check_separation(const FshIdModel *model, FshMode mode, const FshAxis *a,
                                 const FshAxis *b, const FshSeparation *separation)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Case c = {arena,
              model,
              mode == FSH_MODE_LOOP ? FSH_MODE_PERMISSIVE : mode,
              separation,
              separation->partners[0],
              separation->partners[1],
              separation->transforms[0],
              separation->transforms[1]};
    FshAxis *const *subjects = separation->subjects;
    FshAxis *const *axes = separation->axes;
    if (separation->asked[0] != a || separation->asked[1] != b ||
        !is_proven(&c, FSH_MODE_LOOP, a, subjects[0]) ||
        !is_proven(&c, FSH_MODE_LOOP, b, subjects[1]))
        return "it answers another question";
    if (!(leads_to(&c, subjects[0], axes[0]) && leads_to(&c, subjects[1], axes[1])) &&
        !(leads_to(&c, subjects[0], axes[1]) && leads_to(&c, subjects[1], axes[0])))
        return "the fault is placed at axes that these are not made from";
    if (fsh_mapped(graph_of(&c, separation->is_upstream ? c.mode : mode), axes[0], axes[1]))
        return "the axes where the fault is placed are mapped";
    if (!is_mapped(&c, axes[0], c.a) || !is_mapped(&c, axes[1], c.b))
        return "a partner is not mapped to its axis";
    return claims[separation->kind](&c) ? NULL : "the reason is false";
}
