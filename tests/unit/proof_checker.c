#include "proof_checker.h"

typedef struct {
    FshMode mode;
    const FshValGraph *permissive;
} Context;

/* A rule looks at one direction of a link. */
typedef bool (*Rule)(const Context *context, const FshLink *link, const FshAxis *a,
                     const FshAxis *b);

static bool is_operand(const FshOp *op, const FshTensor *tensor)
{
    FSH_EACH (operand, op->operands)
        if (tensor && operand.tensor == tensor)
            return true;
    return false;
}

/* Its place among the axes that pass through `op`, or -1. */
static int place_in_operand(const FshOp *op, const FshAxis *axis)
{
    int dim = 0;
    int place = 0;
    FSH_EACH (other, axis->tensor->logical) {
        if (other->kind == FSH_AXIS_REDUCTION)
            continue;
        bool passes = op->kind != FSH_SQUEEZE || !op->flags[dim];
        if (other == axis)
            return passes ? place : -1;
        place += passes;
        dim++;
    }
    return -1;
}

static int place_in_result(const FshOp *op, const FshAxis *axis)
{
    int place = 0;
    for (int dim = 0; dim < axis->tensor->root.count; dim++) {
        bool passes = op->kind != FSH_BROADCAST || !op->flags[dim];
        if (axis->tensor->root.items[dim] == axis)
            return passes ? place : -1;
        place += passes;
    }
    return -1;
}

static bool is_paired(const Context *context G_GNUC_UNUSED, const FshLink *link,
                      const FshAxis *producer, const FshAxis *consumer)
{
    const FshOp *op = link->op;
    if (!is_operand(op, producer->tensor) || !consumer->tensor ||
        consumer->tensor->definition != op)
        return false;
    int place = place_in_operand(op, producer);
    bool is_looked_up = (op->kind == FSH_GATHER || op->kind == FSH_INDEX_SELECT) &&
                        producer->tensor == op->operands.items[0].tensor && place == op->dim;
    bool resolves =
        (producer->kind == FSH_AXIS_BROADCAST) != (consumer->kind == FSH_AXIS_BROADCAST);
    return place >= 0 && place == place_in_result(op, consumer) && !is_looked_up &&
           resolves == (link->kind == FSH_LINK_RESOLUTION);
}

static bool is_sibling(const Context *context, const FshLink *link, const FshAxis *a,
                       const FshAxis *b)
{
    if (!a->tensor || !b->tensor || a->tensor == b->tensor || a->tensor->definition != link->op ||
        b->tensor->definition != link->op)
        return false;
    if (context->mode == FSH_MODE_LOOP)
        return fsh_mapped(context->permissive, a, b);
    return place_in_result(link->op, a) >= 0 &&
           place_in_result(link->op, a) == place_in_result(link->op, b);
}

static int position_among(FshAxis *const *axes, int count, const FshAxis *axis)
{
    for (int i = 0; i < count; i++)
        if (axes[i] == axis)
            return i;
    return -1;
}

static int input_position(const FshTransform *transform, const FshAxis *axis)
{
    return position_among(transform->inputs, transform->input_count, axis);
}

static int output_position(const FshTransform *transform, const FshAxis *axis)
{
    return position_among(transform->outputs, transform->output_count, axis);
}

static bool is_trivial(const Context *context G_GNUC_UNUSED, const FshLink *link,
                       const FshAxis *input, const FshAxis *output)
{
    const FshTransform *transform = link->transforms[0];
    int from = input_position(transform, input);
    int to = output_position(transform, output);
    if (from < 0 || to < 0 || transform->kind == FSH_RESIZE)
        return false;
    const FshAxis *rest =
        transform->kind == FSH_MERGE ? transform->inputs[!from] : transform->outputs[!to];
    return rest->extent->is_constant && fsh_size(rest->extent) == 1 &&
           fsh_size(input->extent) == fsh_size(output->extent);
}

static bool is_made_of_new_axes(const FshOp *op, const FshAxis *axis)
{
    FshAxisList own = op->kind == FSH_BROADCAST ? axis->tensor->root : axis->tensor->logical;
    if (position_among(own.items, own.count, axis) >= 0)
        return axis->kind == FSH_AXIS_BROADCAST &&
               (op->kind == FSH_BROADCAST ? place_in_result : place_in_operand)(op, axis) < 0;
    const FshTransform *step = axis->definition;
    return step && is_made_of_new_axes(op, step->inputs[0]) &&
           is_made_of_new_axes(op, step->inputs[step->input_count - 1]);
}

static bool is_forwarded(const Context *context G_GNUC_UNUSED, const FshLink *link,
                         const FshAxis *real, const FshAxis *other)
{
    const FshOp *op = link->op;
    const FshTransform *merge = link->transforms[0];
    int from = input_position(merge, real);
    bool is_in_place = op->kind == FSH_BROADCAST
                           ? real->tensor == op->outputs.items[0]
                           : op->kind == FSH_SQUEEZE && is_operand(op, real->tensor);
    if (merge->kind != FSH_MERGE || from < 0 || !is_in_place)
        return false;
    return other ==
               (link->kind == FSH_LINK_FORWARDING ? merge->outputs[0] : merge->inputs[!from]) &&
           is_made_of_new_axes(op, merge->inputs[!from]) && !is_made_of_new_axes(op, real);
}

static bool leads_to(const FshAxis *axis, const FshAxis *loop)
{
    const FshTransform *step = loop->definition;
    return axis == loop || (step && (leads_to(axis, step->inputs[0]) ||
                                     (step->input_count == 2 && leads_to(axis, step->inputs[1]))));
}

static bool is_inlined(const Context *context, const FshLink *link, const FshAxis *producer,
                       const FshAxis *consumer)
{
    if (!is_operand(link->op, producer->tensor) || !consumer->tensor ||
        consumer->tensor->definition != link->op)
        return false;
    for (int i = 0; i < MAX(producer->tensor->compute_at, producer->tensor->compute_with); i++)
        if (leads_to(producer, producer->tensor->loop.items[i]))
            return fsh_mapped(context->permissive, producer, consumer);
    return false;
}

static bool same_scalar(const FshScalar *a, const FshScalar *b)
{
    return !a == !b && (!a || (a->id == b->id && fsh_size(a) == fsh_size(b)));
}

/* For forward, backward and replay links. Their premises are checked with the lemma. */
static bool passes_through(const Context *context, const FshLink *link, const FshAxis *a,
                           const FshAxis *b)
{
    const FshTransform *s = link->transforms[0];
    const FshTransform *t = link->transforms[1];
    if (a != link->from || s->kind != t->kind || !same_scalar(s->factor, t->factor) ||
        s->factor_is_inner != t->factor_is_inner || !same_scalar(s->left, t->left) ||
        !same_scalar(s->right, t->right))
        return false;
    if (link->kind != FSH_LINK_BACKWARD)
        return output_position(s, a) >= 0 && output_position(s, a) == output_position(t, b) &&
               (link->kind == FSH_LINK_FORWARD || !a->tensor != !b->tensor);
    bool keeps_extents = context->mode == FSH_MODE_EXACT || context->mode == FSH_MODE_ALMOST_EXACT;
    return input_position(s, a) >= 0 && input_position(s, a) == input_position(t, b) &&
           (!keeps_extents || fsh_size(a->extent) == fsh_size(b->extent));
}

static bool is_borrowed(const Context *context G_GNUC_UNUSED, const FshLink *link,
                        const FshAxis *added, const FshAxis *lender)
{
    return link->origin && added->tensor && !added->definition &&
           fsh_axis_position(added->tensor->root, added) < 0 && added->extent == lender->extent;
}

static bool is_copy(const Context *context G_GNUC_UNUSED, const FshLink *link G_GNUC_UNUSED,
                    const FshAxis *axis, const FshAxis *copy)
{
    return !copy->tensor && !copy->definition && copy->extent == axis->extent;
}

/* With each symbol bound anew, differently in each trial. */
static FshValue value_in_trial(const FshScalar *scalar, int trial)
{
    FshValue operands[3] = {0};
    if (scalar->is_constant || trial == 0)
        return scalar->value;
    if (scalar->kind == FSH_SCALAR_SYMBOL)
        return (FshValue){scalar->value.dtype, .integer = 101 + trial * (2 * scalar->id + 1)};
    for (int i = 0; i < 3 && scalar->operands[i]; i++)
        operands[i] = value_in_trial(scalar->operands[i], trial);
    return fsh_operator_apply(scalar->op, operands, scalar->value.dtype);
}

static bool always_divides(const FshTransform *split)
{
    enum { TRIALS = 8 };
    bool divides = split->kind == FSH_SPLIT;
    for (int trial = 0; divides && trial < TRIALS; trial++) {
        int64_t factor = value_in_trial(split->factor, trial).integer;
        divides = factor && value_in_trial(split->inputs[0]->extent, trial).integer % factor == 0;
    }
    return divides;
}

static bool cuts_alike(const Context *context G_GNUC_UNUSED, const FshLink *link, const FshAxis *a,
                       const FshAxis *b)
{
    const FshTransform *s = link->transforms[0];
    const FshTransform *t = link->transforms[1];
    if (!always_divides(s) || !always_divides(t) || a != s->outputs[0] || b != t->outputs[0] ||
        fsh_size(a->extent) != fsh_size(b->extent))
        return false;
    if (link->kind == FSH_LINK_SPLIT_OF_SPLIT)
        return always_divides(link->between);
    return link->between->kind == FSH_MERGE && !s->factor_is_inner && !t->factor_is_inner &&
           same_scalar(s->factor, t->factor);
}

#define IN(mode) (1U << FSH_MODE_##mode)
#define PROPAGATING (IN(EXACT) | IN(ALMOST_EXACT) | IN(BROADCAST) | IN(PERMISSIVE))

static const struct {
    unsigned modes;
    Rule holds;
} rules[] = {
    [FSH_LINK_PAIRWISE] = {PROPAGATING, is_paired},
    [FSH_LINK_RESOLUTION] = {IN(BROADCAST) | IN(PERMISSIVE), is_paired},
    [FSH_LINK_SIBLING] = {PROPAGATING | IN(LOOP), is_sibling},
    [FSH_LINK_TRIVIAL] = {IN(ALMOST_EXACT), is_trivial},
    [FSH_LINK_FORWARDING] = {IN(PERMISSIVE), is_forwarded},
    [FSH_LINK_COMPLEMENT] = {IN(PERMISSIVE), is_forwarded},
    [FSH_LINK_INLINING] = {IN(LOOP), is_inlined},
    [FSH_LINK_BORROWED] = {PROPAGATING, is_borrowed},
    [FSH_LINK_FORWARD] = {PROPAGATING, passes_through},
    [FSH_LINK_BACKWARD] = {PROPAGATING, passes_through},
    [FSH_LINK_COPY] = {PROPAGATING | IN(LOOP), is_copy},
    [FSH_LINK_REPLAY] = {IN(LOOP), passes_through},
    [FSH_LINK_SPLIT_OF_SPLIT] = {IN(ALMOST_EXACT), cuts_alike},
    [FSH_LINK_SPLIT_OF_MERGE] = {IN(ALMOST_EXACT), cuts_alike},
};

static bool follows(const Context *context, const FshLink *link)
{
    Rule holds = rules[link->kind].holds;
    return holds(context, link, link->from, link->to) || holds(context, link, link->to, link->from);
}

bool fsh_link_is_allowed(const FshLink *link, FshMode mode, const FshValGraph *permissive)
{
    return (rules[link->kind].modes & 1U << mode) && follows(&(Context){mode, permissive}, link);
}

/* Links that are all older than the one they support cannot argue in a circle. */
static bool has_lemma(FshProof proof, FshIntList premises, const FshAxis *from, const FshAxis *to,
                      int before)
{
    FSH_EACH (number, premises) {
        const FshLemma *lemma = &proof.items[number];
        bool is_older = true;
        FSH_EACH (link, lemma->chain)
            is_older &= link.time < before;
        if (lemma->from == from && lemma->to == to && is_older)
            return true;
    }
    return from == to;
}

static bool lies_between(FshProof proof, const FshLink *link, FshIntList premises, int after)
{
    return has_lemma(proof, premises, link->transforms[after]->inputs[0], link->between->outputs[0],
                     link->time) &&
           has_lemma(proof, premises, link->between->inputs[0], link->transforms[!after]->inputs[0],
                     link->time);
}

static bool has_premises(FshProof proof, const FshLink *link, FshIntList premises)
{
    const FshTransform *s = link->transforms[0];
    const FshTransform *t = link->transforms[1];
    if (link->kind == FSH_LINK_SPLIT_OF_SPLIT || link->kind == FSH_LINK_SPLIT_OF_MERGE)
        return lies_between(proof, link, premises, 0) || lies_between(proof, link, premises, 1);
    bool holds = true;
    for (int i = 0; link->kind == FSH_LINK_FORWARD && i < s->input_count; i++)
        holds &= has_lemma(proof, premises, s->inputs[i], t->inputs[i], link->time);
    for (int i = 0; link->kind == FSH_LINK_BACKWARD && i < s->output_count; i++)
        holds &= has_lemma(proof, premises, s->outputs[i], t->outputs[i], link->time);
    return holds;
}

const char *fsh_check_proof(FshProof proof, FshMode mode, const FshValGraph *permissive)
{
    Context context = {mode, permissive};
    FSH_EACH (lemma, proof) {
        const FshAxis *reached = lemma.from;
        for (int i = 0; i < lemma.chain.count; i++) {
            const FshLink *link = &lemma.chain.items[i];
            if (link->from != reached)
                return "a link does not start where the last one ended";
            if (!(rules[link->kind].modes & 1U << mode))
                return "a link's rule does not apply in this mode";
            if (!follows(&context, link))
                return "a link does not follow from its rule";
            if (!has_premises(proof, link, lemma.premises[i]))
                return "a link lacks a premise";
            reached = link->to;
        }
        if (reached != lemma.to)
            return "a chain stops short";
    }
    return NULL;
}
