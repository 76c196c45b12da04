#include "idmodel/proof_text.h"

#include "ir/op_text.h"

const char *fsh_link_kind_name(FshLinkKind kind)
{
    static const char *const names[] = {
        [FSH_LINK_PAIRWISE] = "pairwise",
        [FSH_LINK_RESOLUTION] = "resolution",
        [FSH_LINK_SIBLING] = "sibling",
        [FSH_LINK_TRIVIAL] = "trivial",
        [FSH_LINK_FORWARDING] = "forwarding",
        [FSH_LINK_COMPLEMENT] = "complement",
        [FSH_LINK_INLINING] = "inlining",
        [FSH_LINK_BORROWED] = "borrowed",
        [FSH_LINK_FORWARD] = "forward",
        [FSH_LINK_BACKWARD] = "backward",
        [FSH_LINK_COPY] = "copy",
        [FSH_LINK_REPLAY] = "replay",
        [FSH_LINK_SPLIT_OF_SPLIT] = "split_of_split",
        [FSH_LINK_SPLIT_OF_MERGE] = "split_of_merge",
    };
    return names[kind];
}

const char *fsh_transform_name(FshArena *arena, const FshTransform *transform)
{
    if (transform->undone)
        return fsh_arena_printf(
            arena, "undoing of %s",
            fsh_with_article(arena, fsh_transform_name(arena, transform->undone)));
    if (transform->kind == FSH_MERGE)
        return "merge";
    if (transform->kind == FSH_SPLIT)
        return fsh_arena_printf(arena, "%ssplit by %s", transform->factor_is_inner ? "" : "outer ",
                                fsh_scalar_text(arena, transform->factor));
    return fsh_arena_printf(arena, "resize by %s and %s", fsh_scalar_text(arena, transform->left),
                            fsh_scalar_text(arena, transform->right));
}

const char *fsh_with_article(FshArena *arena, const char *noun)
{
    return fsh_arena_printf(arena, "%s %s", strchr("aeiou", noun[0]) ? "an" : "a", noun);
}

static const FshTensor *inlined_tensor(const FshLink *link)
{
    return link->from->tensor->definition == link->op ? link->to->tensor : link->from->tensor;
}

static const char *inlining_text(FshArena *arena, const FshLink *link)
{
    const FshTensor *producer = inlined_tensor(link);
    const FshAxis *theirs = link->from->tensor == producer ? link->to : link->from;
    return fsh_arena_printf(arena, "%s is inlined into %s", producer->name, theirs->tensor->name);
}

static const char *forward_text(FshArena *arena, const FshLink *link)
{
    const FshTransform *transform = link->transforms[0];
    const char *name = fsh_with_article(arena, fsh_transform_name(arena, transform));
    if (transform->kind != FSH_SPLIT)
        return fsh_arena_printf(arena, "each is %s of mapped axes", name);
    return fsh_arena_printf(arena, "each is the %s half of %s of mapped axes",
                            link->from == transform->outputs[0] ? "outer" : "inner", name);
}

static const char *backward_text(FshArena *arena, const FshLink *link)
{
    const FshTransform *transform = link->transforms[0];
    if (transform->kind != FSH_MERGE)
        return fsh_arena_printf(arena, "each goes into %s, and the results are mapped",
                                fsh_with_article(arena, fsh_transform_name(arena, transform)));
    return fsh_arena_printf(arena,
                            "each is the %s operand of a merge; the results are mapped and an "
                            "operand's extent agrees",
                            link->from == transform->inputs[0] ? "outer" : "inner");
}

static const char *trivial_text(FshArena *arena, const FshTransform *transform)
{
    if (transform->kind == FSH_MERGE)
        return "a merge with an axis of extent 1 changes nothing";
    return fsh_arena_printf(arena, "this %s leaves the whole extent in one half",
                            fsh_transform_name(arena, transform));
}

static const char *forwarding_text(FshArena *arena, const FshLink *link)
{
    const char *broadcast =
        fsh_arena_printf(arena, "a broadcast that %s %s", link->op->outputs.items[0]->name,
                         link->op->kind == FSH_SQUEEZE ? "removes" : "adds");
    if (link->kind == FSH_LINK_FORWARDING)
        return fsh_arena_printf(arena, "a merge with %s stands for its other operand", broadcast);
    return fsh_arena_printf(arena, "%s is merged with the other, and joins its group", broadcast);
}

static const char *divisible_text(FshArena *arena, const FshLink *link)
{
    const FshTransform *between = link->between;
    const char *parts = fsh_scalar_text(arena, link->to->extent);
    const char *input = fsh_axis_mention(arena, between->inputs[0]);
    if (link->kind == FSH_LINK_SPLIT_OF_SPLIT)
        return fsh_arena_printf(
            arena, "each cuts %s into %s equal parts, one at once and one after %s", input, parts,
            fsh_with_article(arena, fsh_transform_name(arena, between)));
    return fsh_arena_printf(
        arena, "each cuts %s into %s equal parts, one before and one after its merge with %s",
        input, parts, fsh_axis_mention(arena, between->inputs[1]));
}

const char *fsh_link_text(FshArena *arena, const FshLink *link)
{
    switch (link->kind) {
    case FSH_LINK_PAIRWISE:
        return fsh_arena_printf(arena, "paired by %s", fsh_op_text(arena, link->op));
    case FSH_LINK_RESOLUTION:
        return fsh_arena_printf(arena, "the broadcast is stretched to the other by %s",
                                fsh_op_text(arena, link->op));
    case FSH_LINK_SIBLING:
        return fsh_arena_printf(arena, "computed together by %s", fsh_op_text(arena, link->op));
    case FSH_LINK_TRIVIAL:
        return trivial_text(arena, link->transforms[0]);
    case FSH_LINK_FORWARDING:
    case FSH_LINK_COMPLEMENT:
        return forwarding_text(arena, link);
    case FSH_LINK_INLINING:
        return inlining_text(arena, link);
    case FSH_LINK_BORROWED:
        return "a tensor that lacks the axis was given a loop over a copy of it";
    case FSH_LINK_FORWARD:
        return forward_text(arena, link);
    case FSH_LINK_BACKWARD:
        return backward_text(arena, link);
    case FSH_LINK_COPY:
        return "loop promotion copied the axis, to merge a reduction with an iteration";
    case FSH_LINK_REPLAY:
        return fsh_arena_printf(arena, "loop promotion repeated the %s on the promoted axes",
                                fsh_transform_name(arena, link->transforms[0]));
    case FSH_LINK_SPLIT_OF_SPLIT:
    case FSH_LINK_SPLIT_OF_MERGE:
        return divisible_text(arena, link);
    }
    g_assert_not_reached();
}

const FshOrigin *fsh_link_origin(const FshLink *link)
{
    if (link->kind == FSH_LINK_INLINING)
        return inlined_tensor(link)->inlined_by;
    if (link->between)
        return link->between->origin;
    if (link->transforms[0])
        return link->transforms[link->transforms[1] != NULL]->origin;
    return link->op ? link->op->origin : link->origin;
}

const char *fsh_axis_mention(FshArena *arena, const FshAxis *axis)
{
    const char *reference = fsh_axis_reference(arena, axis);
    const char *text = fsh_axis_text(arena, axis);
    if (strchr(reference, '['))
        return fsh_arena_printf(arena, "%s %s", reference, text);
    return axis->tensor ? fsh_arena_printf(arena, "%s's %s", axis->tensor->name, text) : text;
}
