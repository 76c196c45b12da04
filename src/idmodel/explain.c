#include "idmodel/explain.h"

#include "idmodel/model.h"
#include "idmodel/nearness.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "schedule/axis_map.h"
#include "schedule/inline_text.h"

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    const FshSeparation *separation;
    const char *a; /* the two partners */
    const char *b;
} Wording;

static const char *cited_transform(FshArena *arena, const FshTransform *transform)
{
    return fsh_arena_printf(arena, "%s%s",
                            fsh_with_article(arena, fsh_transform_name(arena, transform)),
                            fsh_cite(arena, transform->origin));
}

static const char *unrelated(const Wording *words)
{
    FshAxis *const *axes = words->separation->partners;
    bool look_alike = fsh_size(axes[0]->extent) == fsh_size(axes[1]->extent);
    return fsh_arena_printf(words->arena,
                            "no operation pairs %s with %s, or with anything it is "
                            "made from%s",
                            words->a, words->b,
                            look_alike ? "; equal extents alone never map two axes" : "");
}

static const char *broadcast(const Wording *words)
{
    FshArena *arena = words->arena;
    const FshSeparation *separation = words->separation;
    const FshLink *link = &separation->link;
    bool from_is_broadcast = fsh_is_broadcast(link->from);
    const char *text =
        fsh_arena_printf(arena, "%s is a broadcast, which is only stretched to %s%s",
                         fsh_axis_mention(arena, from_is_broadcast ? link->from : link->to),
                         fsh_axis_mention(arena, from_is_broadcast ? link->to : link->from),
                         fsh_cite(arena, link->op->origin));
    if (link->from != separation->partners[0] || link->to != separation->partners[1])
        return fsh_arena_printf(arena, "%s and %s meet only by way of a broadcast: %s", words->a,
                                words->b, text);
    if (fsh_size(link->from->extent) == fsh_size(link->to->extent))
        return text;
    return fsh_arena_printf(arena, "%s, so the extents differ", text);
}

static const char *one_sided(const Wording *words)
{
    FshArena *arena = words->arena;
    const FshSeparation *separation = words->separation;
    const char *step = cited_transform(arena, separation->transforms[1]);
    if (!separation->source)
        return fsh_arena_printf(arena, "%s has been through %s, and %s has not", words->b, step,
                                words->a);
    if (separation->source == separation->partners[0])
        return fsh_arena_printf(arena, "%s is made from %s, by way of %s", words->b, words->a,
                                step);
    return fsh_arena_printf(arena,
                            "%s is mapped to %s, and %s is only made from that, by way of %s",
                            words->a, fsh_axis_mention(arena, separation->source), words->b, step);
}

static const char *different(const Wording *words)
{
    const FshTransform *const *transforms = words->separation->transforms;
    if (!transforms[0])
        return fsh_arena_printf(words->arena,
                                "no transform makes %s or %s, and only a broadcast relates them",
                                words->a, words->b);
    return fsh_arena_printf(words->arena, "%s comes from %s, but %s from %s", words->a,
                            cited_transform(words->arena, transforms[0]), words->b,
                            cited_transform(words->arena, transforms[1]));
}

static bool have_equal_amounts(const FshTransform *a, const FshTransform *b)
{
    if (a->kind == FSH_SPLIT)
        return a->factor_is_inner == b->factor_is_inner &&
               fsh_size(a->factor) == fsh_size(b->factor);
    return fsh_size(a->left) == fsh_size(b->left) && fsh_size(a->right) == fsh_size(b->right);
}

static const char *parameters(const Wording *words)
{
    FshArena *arena = words->arena;
    const FshAxis *source = words->separation->source;
    const FshTransform *const *transforms = words->separation->transforms;
    return fsh_arena_printf(
        arena, "%s and %s are different %s of %s: the first comes from %s, the second from %s%s",
        words->a, words->b, transforms[0]->kind == FSH_SPLIT ? "splits" : "resizes",
        source ? fsh_axis_mention(arena, source) : "mapped axes",
        cited_transform(arena, transforms[0]), cited_transform(arena, transforms[1]),
        have_equal_amounts(transforms[0], transforms[1])
            ? "; the amounts are equal, but are computed in different ways, and only the same "
              "expression counts"
            : "");
}

static const char *halves(const Wording *words)
{
    FshArena *arena = words->arena;
    const FshTransform *const *splits = words->separation->transforms;
    bool is_outer = words->separation->partners[0] == splits[0]->outputs[0];
    const char *other =
        splits[0] == splits[1]
            ? ""
            : fsh_arena_printf(arena, " of another like it%s", fsh_cite(arena, splits[1]->origin));
    return fsh_arena_printf(arena, "%s is the %s half of %s, and %s the %s half%s", words->a,
                            is_outer ? "outer" : "inner", cited_transform(arena, splits[0]),
                            words->b, is_outer ? "inner" : "outer", other);
}

static const char *order(const Wording *words)
{
    const FshTransform *const *merges = words->separation->transforms;
    return fsh_arena_printf(words->arena, "%s%s and %s%s merge the same axes in opposite orders",
                            words->a, fsh_cite(words->arena, merges[0]->origin), words->b,
                            fsh_cite(words->arena, merges[1]->origin));
}

static const char *twins(const Wording *words)
{
    const FshTransform *const *transforms = words->separation->transforms;
    return fsh_arena_printf(
        words->arena,
        "%s comes from %s and %s from another like it%s, but two transforms of the very same axis "
        "are compared only through a third, in another tensor",
        words->a, cited_transform(words->arena, transforms[0]), words->b,
        fsh_cite(words->arena, transforms[1]->origin));
}

static const char *veto(const Wording *words)
{
    FshArena *arena = words->arena;
    const FshRefusal *refusal = &words->separation->refusal;
    return fsh_arena_printf(arena,
                            "%s and %s would be mapped, since %s, but the mapping is vetoed: it "
                            "would put %s and %s, two axes of one tensor, in one group",
                            words->a, words->b, fsh_link_text(arena, &refusal->link),
                            fsh_axis_mention(arena, refusal->kept_apart[0]),
                            fsh_axis_mention(arena, refusal->kept_apart[1]));
}

static const char *product_text(FshArena *arena, const FshTransform *merge)
{
    return fsh_arena_printf(arena, "%s x %s%s", fsh_scalar_text(arena, merge->inputs[0]->extent),
                            fsh_scalar_text(arena, merge->inputs[1]->extent),
                            fsh_cite(arena, merge->origin));
}

static const char *factoring(const Wording *words)
{
    const FshTransform *const *merges = words->separation->transforms;
    return fsh_arena_printf(words->arena,
                            "%s and %s go into merges whose results are mapped, but equal products "
                            "need not have equal factors: %s against %s",
                            words->a, words->b, product_text(words->arena, merges[0]),
                            product_text(words->arena, merges[1]));
}

static const char *unused(const Wording *words)
{
    const FshAxis *axis = words->separation->source;
    return fsh_arena_printf(words->arena, "%s %s", fsh_axis_mention(words->arena, axis),
                            axis->tensor ? "is in no tensor that an output needs"
                                         : "was made by promotion, and joined no tensor's loop");
}

static const char *own_loops(const Wording *words)
{
    return fsh_arena_printf(words->arena, "%s and %s are two loops of one tensor", words->a,
                            words->b);
}

static const char *not_inlined(const Wording *words)
{
    FshArena *arena = words->arena;
    const FshGap *gap = &words->separation->gaps.items[0];
    const FshTensor *producer = gap->axis->tensor;
    const char *axis = fsh_axis_mention(arena, gap->axis);
    if (gap->position == 0)
        return fsh_arena_printf(
            arena,
            "the way between them passes from %s to its consumer %s, but inlining %s shares only "
            "%s",
            axis, gap->consumer->name, producer->name,
            fsh_loops_descend(arena, producer)
                ? "its loops and what they are made from, back to its logical domain"
                : "its loops themselves, since they are not made from the whole of its logical "
                  "and allocation domains");
    return fsh_arena_printf(arena,
                            "on the way between them, %s would have to be inlined into %s at %d, "
                            "but %s",
                            producer->name, gap->consumer->name, gap->position,
                            fsh_inline_limit_text(arena, words->model->fusion, producer));
}

static const char *input(const Wording *words)
{
    const FshSeparation *separation = words->separation;
    const FshTensor *tensor = separation->gaps.items[0].axis->tensor;
    bool is_an_end = tensor == separation->axes[0]->tensor || tensor == separation->axes[1]->tensor;
    return fsh_arena_printf(
        words->arena, "%s%s is an input, which no loop computes",
        is_an_end ? "" : "they meet only through global memory: ", tensor->name);
}

static const char *kernels(const Wording *words)
{
    const FshGap *gap = &words->separation->gaps.items[0];
    return fsh_arena_printf(words->arena,
                            "%s and its consumer %s are computed by different kernels",
                            gap->axis->tensor->name, gap->consumer->name);
}

static const char *outside(const Wording *words)
{
    return fsh_arena_printf(words->arena,
                            "%s and %s are mapped only by way of an input or another kernel, and "
                            "loops follow what one kernel maps by itself",
                            words->a, words->b);
}

static const char *no_path(const Wording *words)
{
    return fsh_arena_printf(words->arena,
                            "loops are shared only from producer to consumer, and every way from "
                            "%s to %s passes a tensor that lacks the axis",
                            words->a, words->b);
}

static const struct {
    const char *name;
    const char *(*text)(const Wording *words);
} separations[] = {
    [FSH_APART_UNRELATED] = {"unrelated", unrelated},
    [FSH_APART_BROADCAST] = {"broadcast", broadcast},
    [FSH_APART_ONE_SIDED] = {"one_sided", one_sided},
    [FSH_APART_PARAMETERS] = {"parameters", parameters},
    [FSH_APART_HALVES] = {"halves", halves},
    [FSH_APART_ORDER] = {"order", order},
    [FSH_APART_DIFFERENT] = {"different", different},
    [FSH_APART_TWINS] = {"twins", twins},
    [FSH_APART_VETO] = {"veto", veto},
    [FSH_APART_FACTORING] = {"factoring", factoring},
    [FSH_APART_UNUSED] = {"unused", unused},
    [FSH_APART_OWN_LOOPS] = {"own_loops", own_loops},
    [FSH_APART_NOT_INLINED] = {"not_inlined", not_inlined},
    [FSH_APART_INPUT] = {"input", input},
    [FSH_APART_KERNELS] = {"kernels", kernels},
    [FSH_APART_OUTSIDE] = {"outside", outside},
    [FSH_APART_NO_PATH] = {"no_path", no_path},
};

const char *fsh_separation_kind_name(FshSeparationKind kind)
{
    return separations[kind].name;
}

/* "A is mapped to X, and B is mapped to Y; ", for those that differ. */
static const char *iel_promotions_text(FshArena *arena, FshAxis *const *axes, const char *relation,
                                       FshAxis *const *iel_promotions)
{
    FshTextList clauses = {0};
    for (int side = 0; side < 2; side++)
        if (axes[side] != iel_promotions[side])
            FSH_PUSH(arena, clauses,
                     fsh_arena_printf(arena, "%s %s %s", fsh_axis_mention(arena, axes[side]),
                                      relation, fsh_axis_mention(arena, iel_promotions[side])));
    return clauses.count ? fsh_arena_printf(arena, "%s; ", fsh_join(arena, clauses, ", and ")) : "";
}

const char *fsh_separation_text(FshArena *arena, const FshIdModel *model,
                                const FshSeparation *separation)
{
    Wording words = {arena, model, separation, fsh_axis_mention(arena, separation->partners[0]),
                     fsh_axis_mention(arena, separation->partners[1])};
    return fsh_arena_printf(
        arena, "%s%s%s%s",
        iel_promotions_text(arena, separation->asked, "is in the loop of", separation->subjects),
        separation->is_upstream ? "they are made from axes that are not mapped either: " : "",
        iel_promotions_text(arena, separation->axes, "is mapped to", separation->partners),
        separations[separation->kind].text(&words));
}

const char *fsh_not_mapped_text(FshArena *arena, const FshIdModel *model, FshMode mode,
                                const FshAxis *a, const FshAxis *b)
{
    if (fsh_mapped(model->graphs[mode], a, b))
        return fsh_arena_printf(arena, "they are mapped in the %s graph", fsh_mode_name(mode));
    FshSeparation separation = fsh_separation(arena, model, mode, (FshAxis *)a, (FshAxis *)b);
    return fsh_separation_text(arena, model, &separation);
}

/* The first tensor whose inlining ties the two candidates into one loop. */
static const char *blame_inlining(FshArena *arena, const FshIdModel *model, const FshAxis *a,
                                  const FshAxis *b)
{
    FshChain chain = fsh_prove(fsh_prover_new(arena, model->graphs[FSH_MODE_LOOP]), a, b);
    for (int i = 0; i < chain.count; i++) {
        const FshLink *link = &chain.items[(i + chain.count / 2) % chain.count];
        if (link->kind == FSH_LINK_INLINING)
            return fsh_arena_printf(arena, "; they share it because %s%s",
                                    fsh_link_text(arena, link),
                                    fsh_cite(arena, fsh_link_origin(link)));
    }
    return "";
}

static const char *lack_text(FshArena *arena, const FshNearness *nearness,
                             const FshCandidate *candidate)
{
    return fsh_arena_printf(
        arena, "%s lacks %s",
        fsh_axis_mention(arena, fsh_nearest_equal_in_loop(nearness, candidate->axis)),
        fsh_axis_mention(arena, fsh_nearest_equal(nearness, candidate->misses)));
}

const char *fsh_no_promotion_text(FshArena *arena, const FshIdModel *model, const FshAxis *axis)
{
    const char *subject = fsh_axis_mention(arena, axis);
    const FshPromotionRecord *record = fsh_promotion_record(model, axis);
    if (!record)
        return fsh_arena_printf(arena, "%s is in no loop of a tensor that an output needs",
                                subject);
    const FshChoice *choice = fsh_final_choice(record);
    if (choice->candidates.count == 0)
        return fsh_arena_printf(arena,
                                "every axis in the loop of %s is inlined further, or merged "
                                "into another, so none can give the loop its extent",
                                subject);

    FshNearness nearness = fsh_nearness(arena, model, axis);
    const FshCandidate *candidates = choice->candidates.items;
    const char *text =
        fsh_arena_printf(arena, "no axis in the loop of %s spans all that the loop must: %s",
                         subject, lack_text(arena, &nearness, &candidates[0]));
    if (choice->candidates.count == 1)
        return text;
    return fsh_arena_printf(
        arena, "%s, and %s%s", text, lack_text(arena, &nearness, &candidates[1]),
        blame_inlining(arena, model, candidates[0].terminal, candidates[1].terminal));
}
